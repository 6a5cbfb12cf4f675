package weft.device;

import java.lang.foreign.MemorySegment;

/**
 * An unreliable datagram (UD) queue pair. A datagram may be lost, doubled or reordered, and is dropped when no receive
 * is posted. A receive that is too short fails with {@link Status#LOCAL_LENGTH}; hardware may then fail the pair, so
 * post receives of {@link #HEADER} plus the MTU.
 */
public interface DatagramPair extends QueuePair {
    /** The bytes at the start of every receive that the device keeps for its routing header. */
    int HEADER = 40;

    /** Prepares to send to a peer. This holds no socket of its own. The caller closes it, before the domain. */
    Route route(QueuePairAddress peer) throws DeviceException;

    /** Posts a datagram of at most {@link Limits#mtu} bytes, with this pair's queue key. */
    boolean send(long id, MemorySegment source, long offset, int length, int localKey, Route route, int flags);

    /**
     * How many datagrams the device knows to have dropped for want of a receive or of room: those sent to this pair,
     * and those that could not leave it. Any thread may call this without the lock, but it is too slow for the data
     * path. The count may fall back once the pair has failed or closed. Hardware keeps no such count for a pair, and
     * returns 0.
     */
    default long dropped() {
        return 0;
    }

    /** An address handle. */
    interface Route extends AutoCloseable {
        /** Releases the handle. No send to it may be outstanding. */
        @Override
        void close();
    }
}
