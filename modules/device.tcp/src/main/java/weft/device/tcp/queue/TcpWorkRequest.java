package weft.device.tcp.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.Status;
import weft.device.internal.WorkRequestPair.Kind;

/** A reusable entry of a send queue. */
public final class TcpWorkRequest {

    public Kind kind = Kind.SEND;
    long id;
    public MemorySegment buffer = MemorySegment.NULL;
    public long offset;
    public int length;
    int flags;
    public int immediate;
    public long remoteAddress;
    public int remoteKey;
    public long operand;
    public long replacement;

    /** The status that an invalid request fails with when it reaches the head of the queue. */
    public @Nullable Status fault;

    /** The peer's count of delivered messages at which this request is complete. */
    public int lastMessage;

    private MemorySegment copy = MemorySegment.NULL;

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Forgets the source of an inline post, which is the caller's again once the post returns. */
    public void releaseSource() {
        if (!buffer.equals(copy)) {
            buffer = MemorySegment.NULL;
        }
    }

    /** Replaces the caller's buffer with a copy. */
    public void keepCopy(int inlineLimit) {
        if (length > 0) {
            if (copy.byteSize() == 0) {
                copy = MemorySegment.ofArray(new byte[inlineLimit]);
            }
            BufferAccess.fromBuffer(buffer, offset, copy, 0, length);
        }
        buffer = copy;
        offset = 0;
    }
}
