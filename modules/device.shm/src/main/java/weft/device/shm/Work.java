package weft.device.shm;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.Post;
import weft.device.Status;

/** A work request in a send queue. The queue reuses these objects. */
final class Work extends Buffer {
    int kind;
    int flags;
    long address;
    int key;
    int immediate;
    long operand;
    long replacement;

    /** How many posts the queue had accepted, this request included. */
    long sequence;

    /** The bytes sent so far or, for a read or an atomic, still to come back. */
    int progress;

    /** The bytes that have been copied straight to or from the peer's memory so far. */
    int copied;

    /** The ring position that the peer must have consumed for this request to succeed, or 0. */
    long confirmAt;

    /** Why this request cannot be issued. No later request is issued either. */
    @Nullable
    Status failure;

    private @Nullable MemorySegment inlineCopy;

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean fetches() {
        return kind >= Entry.READ;
    }

    /** Records a bad buffer as this request's failure and returns false. An inline post throws to its caller instead. */
    boolean failWith(BadBufferException cause) {
        if (has(Post.INLINE)) {
            throw cause;
        }
        failure = Status.LOCAL_PROTECTION;
        return false;
    }

    /** Takes a copy of an inline source that has to wait. */
    void holdCopyOf(MemorySegment source) {
        if (inlineCopy == null || inlineCopy.byteSize() < length) {
            inlineCopy = MemorySegment.ofArray(new byte[length <= Entry.SLOT ? Entry.SLOT : Entry.CARRIED]);
        }
        BufferAccess.fromBuffer(source, offset, inlineCopy, 0, length);
        hold(inlineCopy);
        offset = 0;
    }
}
