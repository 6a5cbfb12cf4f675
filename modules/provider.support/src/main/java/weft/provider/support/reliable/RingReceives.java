package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.link.Session;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.ring.RingMessages;

/**
 * Fills the receives of {@link ReliableMessages} from a frame ring. A closing peer whose last messages do not fit the ring
 * should not wait for the program, so its earlier ones are moved into {@link HeldMessages}.
 */
final class RingReceives implements CompletionSink {
    private final Session session;
    private final RingMessages ring;
    private final OperationQueue receives;
    private final HeldMessages held = new HeldMessages(HeldMessages.CONNECTION_BYTES);
    private final OperationQueue standIn = new OperationQueue(this, 0, 1);
    private boolean peerClosing;
    private boolean refused;

    RingReceives(Session session, RingMessages ring) {
        this.session = session;
        this.ring = ring;
        this.receives = session.receives();
    }

    void onPeerClosing() {
        peerClosing = true;
        ring.divert();
    }

    void pump() {
        if (refused || receives.isSealed()) {
            return;
        }
        try {
            if (peerClosing) {
                pumpThroughHeld();
            } else {
                ring.receive(receives, !session.isOver());
            }
            if (session.endedInOrder() && ring.isInsideMessage() && !receives.isEmpty()) {
                throw new FabricException(Reason.PROTOCOL, "the peer closed inside a message");
            }
        } catch (FabricException e) {
            refused = true;
            receives.finish(new FabricException(e.reason(), "cannot receive: " + e.getMessage()));
            session.fail(e.reason(), String.valueOf(e.getMessage()));
        }
    }

    private void pumpThroughHeld() throws FabricException {
        do {
            ring.receive(standIn, !session.isOver());
            held.passTo(receives);
            if (standIn.isEmpty()) {
                ring.receive(receives, !session.isOver());
            }
        } while (standIn.isEmpty() && receives.isEmpty() && !session.isOver() && postStandIn());
    }

    private boolean postStandIn() {
        int length = ring.nextLength();
        if (length < 0 || !held.hasRoom(length)) {
            return false;
        }
        standIn.add(Operation.Type.RECEIVE, MemorySegment.ofArray(new byte[length]), 0, length, 0);
        return true;
    }

    @Override
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        held.add(kind, length, (int) value, session.endpointId(), standIn.head().segment);
    }

    @Override
    public void addFailure(long context, long source, FabricException failure) {
        throw new AssertionError("a stand-in receive never fails", failure);
    }
}
