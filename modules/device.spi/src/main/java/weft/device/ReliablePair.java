package weft.device;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A reliable connected (RC) queue pair. Operations take effect at the peer in the order of posting. The success of a
 * send or write means that the peer's device has it, so that closing this side cannot lose it, given
 * {@link Feature#ACKNOWLEDGED_SENDS}. Keys and addresses of
 * an operation of 0 bytes are not checked.
 *
 * <p>Posting anything but receives before {@link #connect}, {@link ConnectionId#accept} or {@link
 * ConnectionHandler#onEstablished} throws {@link IllegalStateException}.
 */
public interface ReliablePair extends QueuePair {
    /**
     * Connects to a pair whose address the caller obtained itself. Both sides call this, in any order; it does not
     * block, and posts may follow at once. Packet sequence numbers start at 1. A peer that never answers shows as a
     * failed send or a broken pair.
     */
    void connect(QueuePairAddress peer, PathOptions options) throws DeviceException;

    /**
     * The {@link #address} with the port's first GID, for C programs that use no other. On RoCE the first GID is
     * link-local, and a pair that is connected to a link-local GID speaks from it.
     */
    default QueuePairAddress firstAddress() {
        return address();
    }

    /**
     * Allocates zeroed, page-aligned memory that only this pair's peer will use, in the pair's domain. Call it before
     * connecting, so that a device can hand the pages over with the connection. The caller closes it, after the pair.
     */
    MemoryRegion allocateForPeer(long size, Set<Access> access) throws DeviceException;

    /**
     * {@link #receive} for a pair with a shared queue, which it takes no more receives from afterwards. Needs
     * {@link SharedReceiveQueue#allowsOwnReceives}.
     *
     * @return false, having done nothing, while an earlier receive of the pair has not been reported
     */
    default boolean receiveOwn(long id, MemorySegment buffer, long offset, int length, int localKey) {
        throw new UnsupportedOperationException("a queue pair of this device cannot leave its shared receive queue");
    }

    /** Posts a send, which fills the peer's next receive. */
    boolean send(long id, MemorySegment source, long offset, int length, int localKey, int flags, int immediate);

    /**
     * Posts a remote write. Without immediate data, its last byte is placed no earlier than the others, except on
     * adapters that place data out of order; and an empty
     * write is a fence: once it has succeeded, the peer's polls find all that came before it without waiting for a
     * wake-up.
     */
    boolean write(
            long id,
            MemorySegment source,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate);

    /** Posts a remote read. */
    boolean read(
            long id,
            MemorySegment target,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags);

    /** Offers the peer a {@link FrameRing}, or returns false if the device has none. Call it before connecting. */
    default boolean offerFrames() {
        return false;
    }

    /**
     * Returns the frame ring if both sides have offered one, and otherwise null. Call it once, when the connection is
     * established. The caller closes the ring, after the pair.
     */
    default @Nullable FrameRing openFrames() {
        return null;
    }

    /** Adds to an aligned remote 64-bit word, and stores its old value, in native order, at {@code offset}. */
    boolean fetchAdd(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long addend,
            int flags);

    /** Replaces an aligned remote 64-bit word if it is as expected, and stores its old value as {@link #fetchAdd}. */
    boolean compareAndSwap(
            long id,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long expected,
            long replacement,
            int flags);
}
