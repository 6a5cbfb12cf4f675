package weft.provider.o2ib.endpoint;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.base.collections.LongFifo;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibConnection;
import weft.provider.o2ib.connection.TransferListener;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.reliable.HeldMessages;

/**
 * Reassembles pieces into an endpoint's receives, in order of arrival. While no receive is posted, pieces are held with
 * their credits. Receives complete in order, even when an IMMEDIATE lands before an earlier rendezvous.
 *
 * <p>Once the peer is closing, a message that finds no receive goes to a stand-in buffer, and then waits in {@link
 * HeldMessages}.
 */
final class PieceReceiver implements TransferListener {
    private final O2ibConnection connection;
    private final OperationQueue posted;
    private final OperationQueue standIns = new OperationQueue(new StandInSink(), 0, 1);
    private final HeldMessages taken = new HeldMessages(HeldMessages.CONNECTION_BYTES);
    private final LongFifo held;

    // The queue that pieces are placed in: the posted receives or the stand-ins. It changes only while it is empty.
    private OperationQueue receives;
    private MemorySegment standInBuffer = MemorySegment.NULL;

    // The length of the message that is arriving, and the offset that its next piece must have.
    private long arrivingLength;
    private int arrivingOffset;
    // Each piece is tagged with the number of its receive. The receive's note counts its pieces that have not landed.
    private long completed;
    private int unsettledRequests;
    private int errorStatus;
    private @Nullable OversizedMessage oversized;
    private boolean peerClosed;
    private boolean dropping;
    private boolean connected = true;

    PieceReceiver(O2ibConnection connection, OperationQueue receives) {
        this.connection = connection;
        this.posted = receives;
        this.receives = receives;
        this.held = new LongFifo(connection.params.depth());
    }

    /** The fast path: delivers a one-piece message to the oldest receive, or does nothing and returns false. */
    boolean deliverAtOnce(O2ibMessage piece) {
        int length = piece.payloadLength();
        boolean whole = piece.is(MessageType.IMMEDIATE)
                && piece.kind() == LNetHeader.PUT
                && piece.putPortal() == EndpointFraming.PORTAL
                && EndpointFraming.meaning(piece) == EndpointFraming.DATA
                && piece.userData() == length
                && (piece.putOffset() | arrivingOffset | unsettledRequests) == 0;
        if (!whole || peerClosed || dropping || !held.isEmpty() || receives.inFlight() > 0) {
            return false;
        }
        Operation receive = receives.next();
        if (receive == null || length > receive.length) {
            return false;
        }
        piece.copyPayload(receive.segment, receive.offset, length);
        receives.complete(CompletionKind.RECEIVED, length, 0);
        completed++;
        connection.receivePath.consumeLazily(piece);
        return true;
    }

    /** Whether no piece, message or end is waiting for {@link #deliver}. */
    boolean isSettled() {
        return held.isEmpty() && taken.isEmpty() && receives.inFlight() == 0 && errorStatus == 0 && !peerClosed;
    }

    void onArrival(O2ibMessage piece) throws IOException {
        if (peerClosed || piece.kind() != LNetHeader.PUT || piece.putPortal() != EndpointFraming.PORTAL) {
            throw O2ibMessage.violation("an LNet message that is no part of an endpoint's");
        }
        int meaning = EndpointFraming.meaning(piece);
        if (meaning == EndpointFraming.DATA) {
            checkSequence(piece);
            unsettledRequests += piece.is(MessageType.PUT_REQ) ? 1 : 0;
            held.add(piece.index);
        } else if (meaning == EndpointFraming.END && arrivingOffset == 0 && unsettledRequests == 0) {
            peerClosed = true;
            if (piece.userData() == EndpointFraming.CONFIRM) {
                connection.confirmEnd();
            }
            connection.receivePath.drop(piece);
        } else if (meaning == EndpointFraming.TOO_LONG) {
            if (!piece.is(MessageType.IMMEDIATE) || piece.payloadLength() != 0) {
                throw O2ibMessage.violation("a refusal that is not an empty IMMEDIATE");
            }
            OversizedMessage refused = new OversizedMessage((int) piece.userData(), piece.putOffset());
            throw new FabricException(Reason.MESSAGE_TOO_LONG, refused.forSender());
        } else {
            throw O2ibMessage.violation("unknown match bits, or an end inside a message");
        }
    }

    private void checkSequence(O2ibMessage piece) throws ProtocolException {
        long length = piece.userData();
        long end = (long) arrivingOffset + piece.payloadLength();
        boolean continues = piece.putOffset() == arrivingOffset && (arrivingOffset == 0 || length == arrivingLength);
        boolean empty = end == arrivingOffset && (length != 0 || !piece.is(MessageType.IMMEDIATE));
        if (!continues || empty || end > length || length > EndpointFraming.LARGEST_MESSAGE) {
            throw O2ibMessage.violation("a piece that does not fit into its message");
        }
        arrivingLength = length;
        arrivingOffset = end == length ? 0 : (int) end;
    }

    /** Places held pieces in posted receives, and completes those that are full. */
    void deliver() throws IOException {
        if (errorStatus != 0 && connected) {
            throw new FabricException(
                    Reason.CONNECTION_LOST, "the peer could not send a message (error " + errorStatus + ")");
        }
        complete();
        while (!held.isEmpty() && settle(connection.held((int) held.peek()))) {
            held.remove();
        }
        taken.passTo(posted);
    }

    private boolean settle(O2ibMessage piece) throws IOException {
        if (dropping) {
            unsettledRequests -= piece.is(MessageType.PUT_REQ) ? 1 : 0;
            connection.receivePath.drop(piece);
            return true;
        }
        int length = (int) piece.userData();
        if (receives.isEmpty() && connection.receivePath.isPeerClosing()) {
            chooseReceives(length);
        }
        Operation receive = receives.next();
        if (receive == null) {
            return false;
        }
        if (length > receive.length) {
            refuse(length, receive.length);
            return false;
        }
        return place(piece, receive, length);
    }

    /** Chooses a posted receive or a stand-in for a closing peer's next message, behind the messages already taken. */
    private void chooseReceives(int length) throws FabricException {
        taken.passTo(posted);
        receives = posted.isEmpty() ? standIns : posted;
        if (posted.isEmpty() && taken.hasRoom(length)) {
            standInBuffer = MemorySegment.ofArray(new byte[length]);
            standIns.add(Operation.Type.RECEIVE, standInBuffer, 0, length, 0);
        }
    }

    private boolean place(O2ibMessage piece, Operation receive, int length) throws IOException {
        int offset = piece.putOffset();
        int count = piece.payloadLength();
        if (piece.is(MessageType.IMMEDIATE)) {
            piece.copyPayload(receive.segment, receive.offset + offset, count);
            if (connected) {
                connection.receivePath.consume(piece);
            }
        } else if (connected) {
            receive.note++;
            long tag = completed + receives.inFlight();
            connection.receivePath.fetch(piece, receive.segment, receive.offset + offset, count, this, tag);
        } else {
            return false; // Its data will never come, and nothing may be delivered past the gap.
        }
        receive.done = offset + count;
        if (receive.done == length) {
            receives.start();
            complete();
        }
        return true;
    }

    private void complete() {
        while (receives.inFlight() > 0 && receives.head().note == 0) {
            receives.complete(CompletionKind.RECEIVED, receives.head().done, 0);
            completed++;
        }
    }

    /** Records an oversized message once the earlier ones have landed. If disconnected, also fails its receive. */
    private void refuse(int length, int room) throws FabricException {
        if (receives.inFlight() > 0) {
            return;
        }
        oversized = new OversizedMessage(length, room);
        if (!connected) {
            String why = oversized.forReceiver();
            receives.finish(new FabricException(Reason.MESSAGE_TOO_LONG, "cannot receive: " + why));
            throw new FabricException(Reason.MESSAGE_TOO_LONG, why);
        }
    }

    @Override
    public void onDone(long tag, int status) {
        if (status < 0) {
            errorStatus = status;
        } else {
            unsettledRequests--;
            receives.get((int) (tag - completed)).note--;
        }
    }

    /** The oldest piece that waits for a receive, or null. */
    @Nullable
    O2ibMessage oldestHeld() {
        return held.isEmpty() ? null : connection.held((int) held.peek());
    }

    /** The message that was too long for the oldest receive, or null. */
    @Nullable
    OversizedMessage oversized() {
        return oversized;
    }

    boolean peerClosed() {
        return peerClosed;
    }

    /** Drops every piece from now on, so that a peer which is also closing is not kept waiting. */
    void dropAll() {
        dropping = true;
    }

    /** Records the disconnection. Held pieces can still be delivered, unless they were being dropped. */
    void onDisconnected() {
        connected = false;
        while (dropping && !held.isEmpty()) {
            held.remove();
        }
    }

    private final class StandInSink implements CompletionSink {
        @Override
        public void add(CompletionKind kind, long context, int length, long value, long source) {
            taken.add(kind, length, 0, source, standInBuffer);
            standInBuffer = MemorySegment.NULL;
        }

        @Override
        public void addFailure(long context, long source, FabricException failure) {
            throw new IllegalStateException("a stand-in is as long as its message, so nothing fails it", failure);
        }
    }
}
