package weft.fabric;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** How {@link Weft} listens or connects. Immutable. */
public final class ConnectionOptions {
    private static final ConnectionOptions DEFAULTS =
            new ConnectionOptions(EndpointOptions.of(EndpointKind.STREAM), Map.of(), null, false, null);

    private final EndpointOptions endpoint;
    private final Map<String, String> settings;
    private final @Nullable SSLContext tls;
    private final boolean mutual;
    private final @Nullable String serverName;

    private ConnectionOptions(
            EndpointOptions endpoint,
            Map<String, String> settings,
            @Nullable SSLContext tls,
            boolean mutual,
            @Nullable String serverName) {
        this.endpoint = endpoint;
        this.settings = settings;
        this.tls = tls;
        this.mutual = mutual;
        this.serverName = serverName;
    }

    /** The defaults: 30 seconds to connect, no settings, and no TLS. */
    public static ConnectionOptions defaults() {
        return DEFAULTS;
    }

    /** Limits the time from connecting or accepting until the connection is up, with its TLS handshake. */
    public ConnectionOptions withTimeout(Duration limit) {
        return new ConnectionOptions(endpoint.withTimeout(limit), settings, tls, mutual, serverName);
    }

    /**
     * Gives a setting of the provider or a device, as {@link FabricBuilder#set} does. Servers and connections with equal
     * settings share a fabric.
     */
    public ConnectionOptions withSetting(String name, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(name, value);
        return new ConnectionOptions(endpoint, Map.copyOf(more), tls, mutual, serverName);
    }

    /**
     * Uses TLS 1.3, and refuses a peer that does not. A client checks the server's certificate and name, and shows its
     * own certificate if the server asks. {@link Pem} makes a context from files.
     */
    public ConnectionOptions withTls(SSLContext context) {
        return new ConnectionOptions(endpoint, settings, Objects.requireNonNull(context), mutual, serverName);
    }

    /** As {@link #withTls}, and a server admits only clients with a certificate that the context trusts. */
    public ConnectionOptions withMutualTls(SSLContext context) {
        return new ConnectionOptions(endpoint, settings, Objects.requireNonNull(context), true, serverName);
    }

    /** Makes a TLS client expect this name or IP address in the server's certificate, in place of the address's host. */
    public ConnectionOptions withServerName(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("the server's name is empty");
        }
        return new ConnectionOptions(endpoint, settings, tls, mutual, name);
    }

    /** See {@link #withTimeout}. */
    public Duration timeout() {
        return endpoint.timeout();
    }

    /** See {@link #withSetting}. */
    public Map<String, String> settings() {
        return settings;
    }

    /** The context given to {@link #withTls} or {@link #withMutualTls}, or null for clear text. */
    public @Nullable SSLContext tls() {
        return tls;
    }

    /** See {@link #withMutualTls}. */
    public boolean isMutual() {
        return mutual;
    }

    /** See {@link #withServerName}. */
    public @Nullable String serverName() {
        return serverName;
    }

    EndpointOptions endpoint() {
        return endpoint;
    }
}
