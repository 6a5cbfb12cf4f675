package weft.bench.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import weft.fabric.Pem;

/** A certificate that both ends of a measurement show and trust, and its key, as files in a directory. */
public record SelfSigned(Path directory) {
    /** Has openssl make the files, for this IP address. */
    public SelfSigned create(String address) throws IOException {
        List<String> request = List.of(
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench".split(" "));
        try (BenchProcess openssl = BenchProcess.start(BenchProcess.with(
                request, "-addext", "subjectAltName=IP:" + address, "-keyout", key(), "-out", certificate()))) {
            openssl.awaitSuccess();
        }
        return this;
    }

    public SSLContext context() throws IOException {
        return Pem.context(certificate(), key(), certificate());
    }

    /** The options of the weft command. */
    public List<String> options() {
        return List.of("--cert=" + certificate(), "--key=" + key(), "--ca=" + certificate());
    }

    private Path certificate() {
        return directory.resolve("certificate.pem");
    }

    private Path key() {
        return directory.resolve("key.pem");
    }
}
