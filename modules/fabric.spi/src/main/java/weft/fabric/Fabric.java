package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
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

    /** As {@link #createQueue(int)}, with another way to wait. */
    CompletionQueue createQueue(int capacity, WaitMode mode) throws FabricException;

    /** Allocates zeroed, page-aligned, registered memory, which {@linkplain RemoteAccess peers} may use as allowed. */
    Region allocate(long size, Access... remote) throws FabricException;

    /**
     * Registers memory that the program already has: a native segment, a {@linkplain MemorySegment#ofBuffer direct
     * buffer} or a mapped file. An adapter then uses it, and any slice of it, in place. Regions may overlap. The memory
     * stays the program's, and its pages are never handed to a peer. If its arena is closed or its file is truncated,
     * a transfer that reaches the missing bytes fails; an adapter keeps the pages of a truncated file instead.
     *
     * @throws IllegalArgumentException if the memory is empty, on the heap or confined to a thread, or is read-only and
     *     peers are to change it
     * @throws IllegalStateException if its arena has been closed
     */
    Region register(MemorySegment memory, Access... remote) throws FabricException;

    /**
     * Maps the whole of a file, read-only, as a region with {@link Access#REMOTE_READ}. The region shows later writes
     * to the file, but does not grow. A peer on shared memory to which the {@linkplain RemoteAccess#expose(Region) whole
     * region is exposed} reads it with one copy and without this program's help. For that it gets a read-only
     * descriptor of the file, which cannot be taken back.
     *
     * @throws FabricException with {@link Reason#BAD_BUFFER} if the file is missing, empty or cannot be mapped, and with
     *     {@link Reason#ACCESS_DENIED} if it may not be read
     */
    Region share(Path file) throws FabricException;

    /**
     * Creates a pool of receives for {@code MESSAGE} endpoints on one queue.
     *
     * @throws UnsupportedOperationException without {@link Capability#SHARED_RECEIVES}
     */
    SharedReceives createSharedReceives(CompletionQueue queue, int depth) throws FabricException;

    /**
     * The current value of every counter, by name. A total such as {@code bytes_sent} has its parts beside it, such as
     * {@code bytes_sent.tcp} and {@code fallbacks.tcp.no_listener}. Reading holds up no traffic.
     */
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
