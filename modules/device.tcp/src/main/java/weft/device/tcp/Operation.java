package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.Status;

/** An entry of a send queue. It is reused. */
final class Operation {
    enum Kind {
        SEND,
        WRITE,
        READ,
        FETCH_ADD,
        COMPARE_SWAP
    }

    Kind kind = Kind.SEND;
    long id;
    MemorySegment buffer = MemorySegment.NULL;
    long offset;
    int length;
    int flags;
    int immediate;
    long remoteAddress;
    int remoteKey;
    long operand;
    long expected;

    /** Why it will fail when its turn comes. */
    @Nullable
    Status fault;

    /** How many messages the peer has taken once it has this one. */
    int lastMessage;

    private MemorySegment copy = MemorySegment.NULL;

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Whether the peer answers it with data. */
    boolean fetches() {
        return kind != Kind.SEND && kind != Kind.WRITE;
    }

    /** Forgets the source of an inline post, which is the caller's again once the post returns. */
    void releaseSource() {
        if (!buffer.equals(copy)) {
            buffer = MemorySegment.NULL;
        }
    }

    /** Replaces the caller's buffer with a copy. */
    void keepCopy(int inlineLimit) {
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
