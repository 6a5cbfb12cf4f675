package weft.fabric;

import java.time.Duration;

/** Blocking streams, with no queue or provider to manage. They work on virtual threads. */
public final class Weft {
    private static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);

    private Weft() {}

    /**
     * Listens at an {@link Address}.
     *
     * @throws IllegalArgumentException if the address is malformed
     */
    public static Server listen(String address) throws FabricException {
        Address local = Address.parse(address);
        try (FabricLease lease = FabricLease.take(local)) {
            return new Server(lease.fabric().connections().listen(local, STREAM), lease.share());
        }
    }

    /**
     * Connects to an {@link Address}.
     *
     * @throws IllegalArgumentException if the address is malformed
     */
    public static Connection connect(String address, Duration timeout) throws FabricException {
        Address remote = Address.parse(address);
        EndpointOptions options = STREAM.withTimeout(timeout);
        try (FabricLease lease = FabricLease.take(remote)) {
            return Connection.open(lease, queue -> lease.fabric().connections().connect(remote, queue, options));
        }
    }
}
