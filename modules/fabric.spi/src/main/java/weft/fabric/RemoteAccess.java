package weft.fabric;

import java.lang.foreign.MemorySegment;
import weft.device.Access;

/**
 * Operations on a peer's {@link Region}, whose program takes no part. They follow the rules for posts, and take effect
 * in order with the endpoint's sends. An operation that the region does not allow fails with
 * {@link Reason#ACCESS_DENIED} and ends the connection. An operation whose {@link Capability} the provider lacks throws
 * {@link UnsupportedOperationException}.
 */
public interface RemoteAccess {
    /**
     * Describes a local region for this connection's peer, to be sent to it. The endpoint must be connected. The
     * access lasts until the region is closed. On shared memory, the peer itself copies to and from a region of {@link
     * Fabric#allocate} or {@link Fabric#share}, which is one copy.
     *
     * @throws FabricException with {@link Reason#UNAVAILABLE} if the provider cannot reach such memory, as mpxy's daemon
     *     reaches only that of {@link Fabric#allocate}; the connection is unaffected
     * @throws IllegalArgumentException if the region is another fabric's, or has no remote right
     */
    RemoteRegion expose(Region region) throws FabricException;

    /**
     * Exposes a part of a region, as for one transfer, until the result or the region is closed. The rights are the
     * part's own, so the region needs none. The peer can reach no other byte with this key. On shared memory it gets no
     * pages: this side's queue serves the transfer, with two copies.
     *
     * @throws FabricException as {@link #expose(Region)}, or with {@link Reason#NO_RESOURCES}
     * @throws IllegalArgumentException if the region is another fabric's, the part is empty, no right is given, or the
     *     memory is read-only and the peer is to change it
     * @throws IndexOutOfBoundsException if the part is not inside the region
     * @throws IllegalStateException if the region or its arena has been closed
     */
    Exposure expose(Region region, long offset, long length, Access... rights) throws FabricException;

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
