package weft.device.sim;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.Status;

/** An entry of a send queue. */
final class Work {
    enum Kind {
        SEND,
        WRITE,
        READ,
        FETCH_ADD,
        COMPARE_AND_SWAP
    }

    final Kind kind;
    Buffer buffer;
    final int flags;
    int immediate;
    long remoteAddress;
    int remoteKey;
    long operand;
    long replacement;

    @Nullable
    QueuePairAddress destination;

    /** An inline post's bytes, or the answer to a read or an atomic. */
    @Nullable
    MemorySegment carried;

    /** When it reaches the peer; once it has, when the answer is back. */
    long dueAt;

    /** Why it failed, or will when the answer is back. */
    @Nullable
    Status failure;

    /** Where it took effect, once it has. */
    @Nullable
    Machine responder;

    boolean answerLost;

    /** How many entries its report frees: its own, and those of the unsignalled operations before it. */
    int entries;

    Work(Kind kind, Buffer buffer, int flags) {
        this.kind = kind;
        this.buffer = buffer;
        this.flags = flags;
    }

    Work at(long address, int key) {
        remoteAddress = address;
        remoteKey = key;
        return this;
    }

    /** Lets the local memory be collected, once the adapter will not touch it again. */
    void releaseMemory() {
        buffer = new Buffer(buffer.id(), MemorySegment.NULL, 0, buffer.length(), buffer.key());
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean fetches() {
        return kind != Kind.SEND && kind != Kind.WRITE;
    }

    static MemorySegment copyOf(MemorySegment bytes) {
        return MemorySegment.ofArray(bytes.toArray(ValueLayout.JAVA_BYTE));
    }

    @Override
    public String toString() {
        return kind + " of " + buffer.length() + " bytes" + (has(Post.INLINE) ? " inline" : "")
                + (has(Post.IMMEDIATE) ? " with immediate " + HexFormat.of().toHexDigits(immediate) : "")
                + " (id " + Long.toHexString(buffer.id()) + ")";
    }
}
