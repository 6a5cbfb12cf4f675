package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.Status;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.sim.world.SimNode;

/** A work request in a send queue. The queue pair and its requester fill in the fields as the request advances. */
final class SimWorkRequest {

    final Kind kind;
    SimBuffer buffer;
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

    /** When the request reaches the peer, and after that, when the answer is back. */
    long dueAt;

    /** Why the request failed, or will fail when the answer is back. */
    @Nullable
    Status failure;

    /** The machine on which the request took effect, once it has. */
    @Nullable
    SimNode responder;

    boolean answerLost;

    /** How many entries its completion frees: its own, and those of the unsignalled requests before it. */
    int entries;

    SimWorkRequest(Kind kind, SimBuffer buffer, int flags) {
        this.kind = kind;
        this.buffer = buffer;
        this.flags = flags;
    }

    /** Lets the local memory be collected, once the adapter will not touch it again. */
    void releaseMemory() {
        buffer = new SimBuffer(buffer.id(), MemorySegment.NULL, 0, buffer.length(), buffer.key());
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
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
