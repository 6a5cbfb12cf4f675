package weft.fabric;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import weft.device.Access;

/** One provider on one or more devices, and the owner of everything made from it. Thread-safe. */
public interface Fabric extends AutoCloseable {
    /** Opens the address's provider on its device, or on every usable one. Host and port play no part. */
    static Fabric open(Address address) throws FabricException {
        return builder().address(address).open();
    }

    /** Returns a builder that chooses a provider and its devices by name or capability, and takes settings. */
    static FabricBuilder builder() {
        return new FabricBuilder();
    }

    /** The provider's name. */
    String provider();

    /** The names of the devices in use, best first. */
    List<String> devices();

    /** What the provider offers. */
    Set<Capability> capabilities();

    /** The provider's limits. */
    FabricLimits limits();

    /** Returns the manager that makes and lists connections. */
    ConnectionManager connections();

    /**
     * Creates a queue that holds {@code capacity} operations, from their posting until they are polled. To keep stalled
     * endpoints from starving the others, each endpoint also has a share that it may post in each direction even when
     * the queue is full. The share is an eighth of the capacity, at least 1 and at most 32, less the completions that
     * wait to be polled.
     */
    CompletionQueue createQueue(int capacity) throws FabricException;

    /** Allocates zeroed, page-aligned, registered memory, which {@linkplain RemoteAccess peers} may use as allowed. */
    Region allocate(long size, Access... remote) throws FabricException;

    /**
     * Creates a pool of receives for {@code MESSAGE} endpoints on one queue.
     *
     * @throws UnsupportedOperationException without {@link Capability#SHARED_RECEIVES}
     */
    SharedReceives createSharedReceives(CompletionQueue queue, int depth) throws FabricException;

    /** The current value of every counter, by name. */
    Map<String, Long> counters();

    /** Returns a provider-specific interface, or empty if this provider does not offer the type. */
    <T> Optional<T> extension(Class<T> type);

    /**
     * Closes every listener and endpoint, waits until accepted sends have left, and frees everything. The wait goes on
     * while any connection makes progress, and ends when none has made progress for the setting {@code close_timeout},
     * or with an interrupt.
     *
     * @throws java.io.UncheckedIOException after freeing everything, if accepted data may not have arrived: an endpoint
     *     failed while it was closing, and the program called neither {@link Endpoint#closeAndWait} nor {@link
     *     Endpoint#abort} on it. The cause is a {@link FabricException}
     */
    @Override
    void close();
}
