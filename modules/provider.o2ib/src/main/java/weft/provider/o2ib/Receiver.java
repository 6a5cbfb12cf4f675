package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.reliable.HeldMessages;

/**
 * An endpoint's receives. Pieces are placed in the order of their arrival, and held, with their credits, while no
 * receive is posted. Receives complete in order, though an IMMEDIATE lands before an earlier rendezvous does.
 *
 * <p>Once the peer is closing, a message that finds no receive gets a stand-in, and then waits in {@link HeldMessages}.
 */
final class Receiver implements Outcome {
    private final Connection connection;
    private final OperationQueue posted;
    private final OperationQueue standIns = new OperationQueue(new StandInSink(), 0, 1);
    private final HeldMessages taken = new HeldMessages(HeldMessages.CONNECTION_BYTES);
    private final IntQueue held;

    // The queue that pieces are placed in: the posted receives or the stand-ins. It changes only while it is empty.
    private OperationQueue receives;
    private MemorySegment standInBuffer = MemorySegment.NULL;

    // What the next piece to arrive must continue.
    private long arrivingLength;
    private int arrivingOffset;
    // Pieces are tagged with the number of their receive, whose note counts those that have not landed.
    private long completed;
    private int unsettledRequests;
    private int refusal;
    private @Nullable OversizedMessage oversized;
    private boolean peerClosed;
    private boolean dropping;
    private boolean connected = true;

    Receiver(Connection connection, OperationQueue receives) {
        this.connection = connection;
        this.posted = receives;
        this.receives = receives;
        this.held = new IntQueue(connection.terms.depth());
    }

    /** The short way for a whole message that the oldest receive is waiting for. Otherwise does nothing. */
    boolean deliverAtOnce(Message piece) {
        int length = piece.payloadLength();
        boolean whole = piece.is(MessageType.IMMEDIATE)
                && piece.kind() == Envelope.PUT
                && piece.putPortal() == Framing.PORTAL
                && Framing.meaning(piece) == Framing.DATA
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
        connection.inbox.consumeLazily(piece);
        return true;
    }

    void onArrival(Message piece) throws IOException {
        if (peerClosed || piece.kind() != Envelope.PUT || piece.putPortal() != Framing.PORTAL) {
            throw Message.bad("an LNet message that is no part of an endpoint's");
        }
        int meaning = Framing.meaning(piece);
        if (meaning == Framing.DATA) {
            checkSequence(piece);
            unsettledRequests += piece.is(MessageType.PUT_REQ) ? 1 : 0;
            held.add(piece.index);
        } else if (meaning == Framing.END && arrivingOffset == 0 && unsettledRequests == 0) {
            peerClosed = true;
            connection.inbox.drop(piece);
        } else if (meaning == Framing.TOO_LONG) {
            if (!piece.is(MessageType.IMMEDIATE) || piece.payloadLength() != 0) {
                throw Message.bad("a refusal that is not an empty IMMEDIATE");
            }
            OversizedMessage refused = new OversizedMessage((int) piece.userData(), piece.putOffset());
            throw new FabricException(Reason.MESSAGE_TOO_LONG, refused.forSender());
        } else {
            throw Message.bad("unknown match bits, or an end inside a message");
        }
    }

    private void checkSequence(Message piece) throws ProtocolException {
        long length = piece.userData();
        long end = (long) arrivingOffset + piece.payloadLength();
        boolean continues = piece.putOffset() == arrivingOffset && (arrivingOffset == 0 || length == arrivingLength);
        boolean empty = end == arrivingOffset && (length != 0 || !piece.is(MessageType.IMMEDIATE));
        if (!continues || empty || end > length || length > Framing.LARGEST_MESSAGE) {
            throw Message.bad("a piece that does not fit into its message");
        }
        arrivingLength = length;
        arrivingOffset = end == length ? 0 : (int) end;
    }

    /** Places held pieces in posted receives, and completes those that are full. */
    void deliver() throws IOException {
        if (refusal != 0 && connected) {
            throw new FabricException(
                    Reason.CONNECTION_LOST, "the peer could not send a message (error " + refusal + ")");
        }
        complete();
        while (!held.isEmpty() && settle(connection.held(held.peek()))) {
            held.remove();
        }
        taken.passTo(posted);
    }

    private boolean settle(Message piece) throws IOException {
        if (dropping) {
            unsettledRequests -= piece.is(MessageType.PUT_REQ) ? 1 : 0;
            connection.inbox.drop(piece);
            return true;
        }
        int length = (int) piece.userData();
        if (receives.isEmpty() && connection.inbox.isPeerClosing()) {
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

    /** Finds a closing peer's next message a place behind those that were taken before it. */
    private void chooseReceives(int length) throws FabricException {
        taken.passTo(posted);
        receives = posted.isEmpty() ? standIns : posted;
        if (posted.isEmpty() && taken.hasRoom(length)) {
            standInBuffer = MemorySegment.ofArray(new byte[length]);
            standIns.add(Operation.Type.RECEIVE, standInBuffer, 0, length, 0);
        }
    }

    private boolean place(Message piece, Operation receive, int length) throws IOException {
        int offset = piece.putOffset();
        int count = piece.payloadLength();
        if (piece.is(MessageType.IMMEDIATE)) {
            piece.copyPayload(receive.segment, receive.offset + offset, count);
            if (connected) {
                connection.inbox.consume(piece);
            }
        } else if (connected) {
            receive.note++;
            long tag = completed + receives.inFlight();
            connection.inbox.fetch(piece, receive.segment, receive.offset + offset, count, this, tag);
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

    /** Once the messages before this one have landed, notes it for the peer, and after the disconnection fails its receive. */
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
            refusal = status;
        } else {
            unsettledRequests--;
            receives.get((int) (tag - completed)).note--;
        }
    }

    /** The oldest piece that waits for a receive, or null. */
    @Nullable
    Message oldestHeld() {
        return held.isEmpty() ? null : connection.held(held.peek());
    }

    /** The message that was too long for the oldest receive, or null. */
    @Nullable
    OversizedMessage oversized() {
        return oversized;
    }

    boolean peerClosed() {
        return peerClosed;
    }

    /** From now on, gives up every piece at once, so that a peer which is closing too is not kept waiting. */
    void dropAll() {
        dropping = true;
    }

    /** What is held can still be delivered, unless it was being dropped. */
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
