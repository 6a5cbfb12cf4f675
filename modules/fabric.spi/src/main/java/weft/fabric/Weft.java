package weft.fabric;

import java.time.Duration;

/** Blocking streams, with no queue or provider to manage. They work on virtual threads. */
public final class Weft {
    private Weft() {}

    /**
     * Listens at an {@link Address}, in clear text.
     *
     * @throws IllegalArgumentException if the address is malformed
     */
    public static Server listen(String address) throws FabricException {
        return listen(address, ConnectionOptions.defaults());
    }

    /**
     * Listens at an {@link Address}.
     *
     * @throws IllegalArgumentException if the address or a setting is malformed, or a setting is unknown
     */
    public static Server listen(String address, ConnectionOptions options) throws FabricException {
        Address local = Address.parse(address);
        try (FabricLease lease = FabricLease.take(local, options.settings())) {
            return new Server(lease.fabric().connections().listen(local, options.endpoint()), lease.share(), options);
        }
    }

    /**
     * Connects to an {@link Address}, in clear text.
     *
     * @throws IllegalArgumentException if the address is malformed
     */
    public static Connection connect(String address, Duration timeout) throws FabricException {
        return connect(address, ConnectionOptions.defaults().withTimeout(timeout));
    }

    /**
     * Connects to an {@link Address}.
     *
     * @throws FabricException with {@link Reason#ACCESS_DENIED} if either side refuses the other's certificate
     * @throws IllegalArgumentException if the address or a setting is malformed, a setting is unknown, or the options
     *     have a server's name but no TLS to check it
     */
    public static Connection connect(String address, ConnectionOptions options) throws FabricException {
        Address remote = Address.parse(address);
        if (options.serverName() != null && options.tls() == null) {
            throw new IllegalArgumentException("only TLS can check the server's name; add withTls to the options");
        }
        try (FabricLease lease = FabricLease.take(remote, options.settings())) {
            return Connection.open(
                    lease,
                    queue -> lease.fabric().connections().connect(remote, queue, options.endpoint()),
                    options.tls() == null ? null : endpoint -> TlsStream.connect(endpoint, remote.host(), options));
        }
    }
}
