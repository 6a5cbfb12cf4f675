package weft.device;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Set;

/** A scope for keys: a queue pair and its peer can use only the regions of the queue pair's domain. Thread-safe. */
public interface ProtectionDomain extends AutoCloseable {
    /**
     * Allocates and registers zeroed, page-aligned memory: the kind that this device reaches fastest. On shared memory,
     * a peer that presents the region's remote key may be given its pages, which cannot be taken back.
     *
     * @throws DeviceException with {@link Fault#NO_RESOURCES}, naming the limit that was met
     */
    MemoryRegion allocate(long size, Set<Access> access) throws DeviceException;

    /**
     * Registers the caller's native memory, which must be accessible to every thread. The segment of a region that
     * another domain or device allocated will do. If the memory's arena is closed first, accesses fail.
     */
    MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException;

    /**
     * Registers a mapping of a file, from its first byte, for remote reads. On shared memory, a peer that presents the
     * region's remote key may be given a read-only descriptor of the file, which cannot be taken back.
     */
    default MemoryRegion share(MemorySegment mapping, Path file) throws DeviceException {
        return register(mapping, Set.of(Access.REMOTE_READ));
    }

    /** Creates a reliable queue pair to be {@linkplain ReliablePair#connect connected} from an exchanged address. */
    ReliablePair createReliablePair(QueuePairConfig config) throws DeviceException;

    /** Creates a datagram queue pair, ready for use. It receives only datagrams that were sent with its queue key. */
    DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) throws DeviceException;

    /** Creates a pool of receives for queue pairs that all report to {@code queue}, whose lock guards it. */
    SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) throws DeviceException;

    /** Releases the domain. Close everything made from it first. */
    @Override
    void close();
}
