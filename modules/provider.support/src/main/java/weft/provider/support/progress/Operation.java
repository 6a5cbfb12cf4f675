package weft.provider.support.progress;

import java.lang.foreign.MemorySegment;
import weft.fabric.CompletionKind;

/** One posted operation. The object is reused once it has completed, so a link keeps no reference to it. */
public final class Operation {

    public enum Type {
        SEND(CompletionKind.SENT),

        RECEIVE(CompletionKind.RECEIVED),

        WRITE(CompletionKind.WRITTEN),
        /** A remote write that notifies the peer with the operand. */
        WRITE_AND_NOTIFY(CompletionKind.WRITTEN),

        READ(CompletionKind.READ),
        /** Adds the operand. It has no buffer. */
        FETCH_ADD(CompletionKind.ATOMIC),
        /** Stores the operand if the word is as expected. It has no buffer. */
        COMPARE_AND_SWAP(CompletionKind.ATOMIC);

        public final CompletionKind completion;

        Type(CompletionKind completion) {
            this.completion = completion;
        }
    }

    public Type type = Type.SEND;

    /** The buffer's memory, accessible to every thread; its arena may have been closed. */
    public MemorySegment segment = MemorySegment.NULL;

    public long offset;

    public int length;

    public long remoteAddress;

    public int remoteKey;

    /** The notification's value, the addend or the replacement. */
    public long operand;

    /** What a compare-and-swap expects. */
    public long expected;

    /** How far the link has got; starts at 0. A change counts as progress against the close time-out. */
    public int done;

    /** For the link's own use; starts at 0. */
    public long note;

    /** Whether the operation reports no completion, and has reserved no room for one. */
    public boolean silent;

    long context;

    public void set(Type newType, MemorySegment newSegment, long newOffset, int newLength, long newContext) {
        // Storing a reference runs the collector's write barrier, and the type rarely changes.
        if (type != newType) {
            type = newType;
        }
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        context = newContext;
        done = 0;
        note = 0;
        silent = false;
    }
}
