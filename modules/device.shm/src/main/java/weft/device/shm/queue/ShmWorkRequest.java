package weft.device.shm.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.Post;
import weft.device.Status;
import weft.device.shm.ring.RingEntry;

/** A work request in a send queue. The queue reuses these objects. */
public final class ShmWorkRequest extends PostedBuffer {
    public int kind;
    int flags;
    public long address;
    public int key;
    public int immediate;
    public long operand;
    public long replacement;

    /** How many posts the queue had accepted, this request included. */
    long sequence;

    /** The bytes sent so far or, for a read or an atomic, still to come back. */
    public int progress;

    /** The bytes that have been copied straight to or from the peer's memory so far. */
    public int copied;

    /** The ring position that the peer must have consumed for this request to succeed, or 0. */
    public long confirmAt;

    /** Why this request cannot be issued. No later request is issued either. */
    public @Nullable Status failure;

    private @Nullable MemorySegment inlineCopy;

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    public boolean fetches() {
        return kind >= RingEntry.READ;
    }

    /**
     * Records a bad buffer as this request's failure and returns false. An inline post throws to its caller instead.
     */
    public boolean failWith(BadBufferException cause) {
        if (has(Post.INLINE)) {
            throw cause;
        }
        failure = Status.LOCAL_PROTECTION;
        return false;
    }

    /** Takes a copy of an inline source that has to wait. */
    public void holdCopyOf(MemorySegment source) {
        if (inlineCopy == null || inlineCopy.byteSize() < length) {
            inlineCopy = MemorySegment.ofArray(new byte[length <= RingEntry.SLOT ? RingEntry.SLOT : RingEntry.CARRIED]);
        }
        BufferAccess.fromBuffer(source, offset, inlineCopy, 0, length);
        hold(inlineCopy);
        offset = 0;
    }
}
