package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.RdmaDescriptor;

/** One message or one side of a rendezvous, from its first queue to its end. Reused. */
final class O2ibTransfer {
    final int index;
    final LNetHeader header = new LNetHeader();
    /** This side's sink in a PUT_ACK or GET_REQ, and the peer's before a PUT_DONE or GET_DONE. */
    final RdmaDescriptor sink = new RdmaDescriptor();

    /** The message to send next, or that was sent last. */
    MessageType type = MessageType.NOOP;
    /** The list that the transfer is in, or null while this object is unused. */
    @Nullable
    TransferList list;

    boolean awaitsAnswer;
    long cookie;
    long peerCookie;
    int status;

    MemorySegment segment = MemorySegment.NULL;
    long offset;
    int length;
    /** The blocks of a staging area that stand in for the buffer, or 0. */
    long blocks;

    int fragmentsWritten;
    int bytesWritten;

    TransferListener listener = TransferListener.IGNORED;
    long tag;

    /** Whether the connection's timer has seen the transfer, so that {@link #waitingSince} is valid. */
    boolean timed;

    long waitingSince;

    O2ibTransfer(int index) {
        this.index = index;
    }

    O2ibTransfer buffer(MemorySegment newSegment, long newOffset, int newLength) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        return this;
    }

    O2ibTransfer reportTo(TransferListener newListener, long newTag) {
        listener = newListener;
        tag = newTag;
        return this;
    }
}
