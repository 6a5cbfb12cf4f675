package weft.provider.support.datagram;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.Status;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/**
 * A datagram endpoint's sends. They complete in order, but a send whose peer is still being resolved does not delay later
 * sends. An operation's {@link Operation#note} is the number of its post, or one of the constants below.
 */
abstract class DatagramSends {
    private static final long WAITING = 0;
    private static final long SENT_ASIDE = -1;
    private static final long TOO_LONG = -2;
    private static final long BAD_BUFFER = -3;
    private static final long PEER_ENDED = -4;

    final OperationQueue operations;

    private final DatagramPath path;
    private final @Nullable DatagramPeer[] targets;
    private long added;
    private boolean lookAgain;

    DatagramSends(DatagramPath path, OperationQueue operations) {
        this.path = path;
        this.operations = operations;
        this.targets = new DatagramPeer[operations.depth()];
    }

    /** Returns the bytes that precede each datagram to a peer. */
    abstract MemorySegment headerFor(DatagramPeer peer);

    /** Sends a datagram past the queue pair, or returns false if it must wait for {@link #retry}. */
    abstract boolean sendWithoutRoute(DatagramPeer peer, Operation send);

    void add(DatagramPeer peer, MemorySegment source, long offset, int length, long context) {
        int slot = (int) (added++ % targets.length);
        targets[slot] = peer;
        operations.add(Operation.Type.SEND, source, offset, length, context).operand = slot;
    }

    void retry() {
        lookAgain = true;
    }

    void pump() {
        for (int i = 0; lookAgain && i < operations.inFlight(); i++) {
            if (operations.get(i).note == WAITING && !transmit(operations.get(i))) {
                complete();
                return;
            }
        }
        lookAgain = false;
        for (Operation next = operations.next(); next != null && transmit(next); next = operations.next()) {
            operations.start();
        }
        complete();
    }

    /** Returns false if the queue pair has no room. */
    private boolean transmit(Operation send) {
        DatagramPeer peer = target(send);
        try {
            if (peer.failure != null) {
                send.note = PEER_ENDED;
            } else if (peer.route == null || !peer.resolved) {
                send.note = sendWithoutRoute(peer, send) ? SENT_ASIDE : WAITING;
            } else if (send.length > peer.limit) {
                send.note = TOO_LONG;
            } else {
                send.note = path.send(peer.route, headerFor(peer), send);
                return send.note != WAITING;
            }
        } catch (BadBufferException _) {
            send.note = BAD_BUFFER;
        }
        return true;
    }

    private void complete() {
        while (operations.inFlight() > 0) {
            long note = operations.head().note;
            DatagramPeer peer = target(operations.head());
            if (note == TOO_LONG) {
                String why = "cannot send to " + peer.address() + ": it takes at most " + peer.limit + " bytes";
                operations.fail(new FabricException(Reason.MESSAGE_TOO_LONG, why));
            } else if (note == BAD_BUFFER) {
                String why = "cannot send to " + peer.address() + ": " + Failures.clause(Status.LOCAL_PROTECTION, "");
                operations.fail(new FabricException(Reason.BAD_BUFFER, why));
            } else if (note == SENT_ASIDE ? peer.resolved : note > 0 && path.hasLeft(note)) {
                operations.complete();
            } else if (note <= 0 && peer.failure != null) {
                operations.fail(peer.failure);
            } else {
                return;
            }
        }
    }

    private DatagramPeer target(Operation send) {
        return Objects.requireNonNull(targets[(int) send.operand]);
    }
}
