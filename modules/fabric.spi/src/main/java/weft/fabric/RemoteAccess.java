package weft.fabric;

import java.lang.foreign.MemorySegment;

/**
 * Operations on a peer's {@link Region}, whose program takes no part. They follow the rules for posts, and take effect
 * in order with the endpoint's sends. An operation that the region does not allow fails with
 * {@link Reason#ACCESS_DENIED} and ends the connection. An operation whose {@link Capability} the provider lacks throws
 * {@link UnsupportedOperationException}.
 */
public interface RemoteAccess {
    /**
     * Describes a local region for this connection's peer, to be sent to it. The endpoint must be connected.
     *
     * @throws IllegalArgumentException if the region is another fabric's, or was allocated without any remote right
     */
    RemoteRegion expose(Region region) throws FabricException;

    /** Posts a write, which completes as {@link CompletionKind#WRITTEN}. */
    boolean write(MemorySegment source, long offset, int length, RemoteRegion target, long targetOffset, long context);

    /** As {@link #write}; then the peer's next receive completes as {@link CompletionKind#NOTIFIED} with the value. */
    boolean writeAndNotify(
            MemorySegment source,
            long offset,
            int length,
            RemoteRegion target,
            long targetOffset,
            int value,
            long context);

    /** Posts a read, which completes as {@link CompletionKind#READ}. */
    boolean read(MemorySegment target, long offset, int length, RemoteRegion source, long sourceOffset, long context);

    /** Posts an addition to an aligned 64-bit word; {@link CompletionKind#ATOMIC} carries its old value. */
    boolean fetchAdd(RemoteRegion target, long targetOffset, long addend, long context);

    /** Posts a replacement of an aligned 64-bit word; {@link CompletionKind#ATOMIC} carries its old value. */
    boolean compareAndSwap(RemoteRegion target, long targetOffset, long expected, long replacement, long context);
}
