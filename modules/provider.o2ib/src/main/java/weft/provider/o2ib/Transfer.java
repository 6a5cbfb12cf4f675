package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One message or one side of a rendezvous, from its first queue to its end. Reused. */
final class Transfer {
    final int index;
    final Envelope envelope = new Envelope();
    /** This side's sink in a PUT_ACK or GET_REQ, and the peer's before a PUT_DONE or GET_DONE. */
    final Descriptor sink = new Descriptor();

    /** The message to send next, or that was sent last. */
    MessageType type = MessageType.NOOP;
    /** The list that it is in, or null while it is unused. */
    @Nullable
    Lane lane;

    boolean awaitsAnswer;
    long cookie;
    long peerCookie;
    int status;

    MemorySegment segment = MemorySegment.NULL;
    long offset;
    int length;
    /** The blocks of a {@link Staging} area that stand in for the buffer, or 0. */
    long blocks;

    int fragmentsWritten;
    int bytesWritten;

    Outcome outcome = Outcome.IGNORED;
    long tag;

    /** Whether the watchdog has seen it, and so {@link #waitingSince} holds. */
    boolean timed;

    long waitingSince;

    Transfer(int index) {
        this.index = index;
    }

    Transfer buffer(MemorySegment newSegment, long newOffset, int newLength) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        return this;
    }

    Transfer reportTo(Outcome newOutcome, long newTag) {
        outcome = newOutcome;
        tag = newTag;
        return this;
    }
}
