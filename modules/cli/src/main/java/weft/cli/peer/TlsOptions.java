package weft.cli.peer;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weft.fabric.ConnectionOptions;
import weft.fabric.Pem;
import weft.tool.text.Text;
import weft.tool.text.UsageException;

/** The options that put a command's connections under TLS. */
public final class TlsOptions {
    @Option(names = "--cert", paramLabel = "PEM", description = "Use TLS, and show this certificate with its chain.")
    private @Nullable Path certificate;

    @Option(names = "--key", paramLabel = "PEM", description = "Its private key. Default: in the same file.")
    private @Nullable Path key;

    @Option(
            names = "--ca",
            paramLabel = "PEM",
            description = "Use TLS, and trust only these authorities. A listener then demands a client certificate.")
    private @Nullable Path authorities;

    @Option(
            names = "--server-name",
            paramLabel = "NAME",
            description = "The name that the listener's certificate must have. Default: the address's host.")
    private @Nullable String serverName;

    public boolean isEnabled() {
        return certificate != null || authorities != null;
    }

    /** Reads the files for the side that listens. */
    public ConnectionOptions listening() {
        if (serverName != null) {
            throw new UsageException("--server-name is for the side that connects");
        }
        if (authorities != null && certificate == null) {
            throw new UsageException("a listener with --ca needs a certificate of its own; add --cert and --key");
        }
        return read();
    }

    /** Reads the files for the side that connects. */
    public ConnectionOptions connecting() {
        if (serverName != null && !isEnabled()) {
            throw new UsageException("only TLS can check --server-name; add --ca");
        }
        return serverName == null ? read() : read().withServerName(serverName);
    }

    /** The arguments that make a second process listen with the same files. */
    public List<String> listenerArguments() {
        var arguments = new ArrayList<String>();
        if (certificate != null) {
            arguments.add("--cert=" + certificate);
        }
        if (key != null) {
            arguments.add("--key=" + key);
        }
        if (authorities != null) {
            if (certificate == null) {
                throw new UsageException("the second process needs a certificate; add --cert and --key");
            }
            arguments.add("--ca=" + authorities);
        }
        return arguments;
    }

    private ConnectionOptions read() {
        if (key != null && certificate == null) {
            throw new UsageException("--key needs --cert");
        }
        ConnectionOptions options = ConnectionOptions.defaults();
        if (!isEnabled()) {
            return options;
        }
        try {
            SSLContext context = Pem.context(certificate, key, authorities);
            return authorities == null ? options.withTls(context) : options.withMutualTls(context);
        } catch (IOException e) {
            throw new UsageException(Text.reason(e));
        }
    }
}
