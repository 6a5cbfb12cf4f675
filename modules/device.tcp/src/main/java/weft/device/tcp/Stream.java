package weft.device.tcp;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One established iWARP connection. It has no clock, thread or selector: its owner says when to {@link #receive} and
 * {@link #transmit}. After a {@link Breakage} the only call left is {@link #close}.
 */
final class Stream {
    private static final int WRITES_PER_TURN = 4;

    private final SendQueue sends;
    private final Inbox inbox;
    private final Outbox outbox;
    private final Requester requester;
    private final Responder responder;
    private final Dispatcher dispatcher;
    private final FrameReader reader;
    private final Window window = new Window();
    private int deliveriesTold;
    private int probesAnswered;
    private long framed;

    Stream(Inbox inbox, Outbox outbox, Domain domain, SendQueue sends, Arrivals arrivals, int readWindow) {
        this.inbox = inbox;
        this.outbox = outbox;
        this.sends = sends;
        Placement placement = new Placement();
        requester = new Requester(sends, outbox, window, readWindow);
        responder = new Responder(domain, outbox);
        dispatcher = new Dispatcher(domain, arrivals, requester, responder, placement, window);
        reader = new FrameReader(inbox, dispatcher, placement, arrivals);
    }

    FrameReader reader() {
        return reader;
    }

    /** Returns whether anything arrived. */
    boolean receive() throws Breakage {
        return reader.read();
    }

    boolean hasOutput() {
        return hasUrgentOutput() || responder.pending() || window.isCreditDue() || owesCount();
    }

    /** A fence behind a message that has no receive goes unanswered, yet the messages before that one have succeeded. */
    private boolean owesCount() {
        boolean news = reader.stalled() && deliveriesTold != dispatcher.delivered();
        return (news || probesAnswered != dispatcher.probes()) && !responder.pending();
    }

    /** Whether there is more to send than fences' answers and notes, which can wait for a reply to travel with. */
    boolean hasUrgentOutput() {
        return !outbox.isEmpty() || requester.ready() || requester.fenceDue() || responder.owesData();
    }

    /** Sends what the socket takes, within bounds, and returns whether that was anything. */
    boolean transmit() throws Breakage {
        long before = outbox.written();
        for (int i = 0; i < WRITES_PER_TURN && hasOutput(); i++) {
            if (outbox.blocked() && !outbox.drain()) {
                break;
            }
            frameMessages();
            if (outbox.room() > 0) {
                frameSignals();
            }
            if (!outbox.drain()) {
                break;
            }
        }
        return outbox.written() != before;
    }

    private void frameSignals() {
        if (!responder.midMessage()) {
            requester.fence();
        }
        if (window.isCreditDue()) {
            outbox.note(Wire.NOTE_CREDIT, window.announce());
        }
        if (owesCount()) {
            tellDeliveries(Wire.NOTE_DELIVERED);
        }
    }

    private void tellDeliveries(int kind) {
        deliveriesTold = dispatcher.delivered();
        probesAnswered = dispatcher.probes();
        outbox.note(kind, deliveriesTold);
    }

    /** Answers and our own operations take turns, a whole message each, unless ours is held up by the window. */
    private void frameMessages() throws Breakage {
        boolean moved = true;
        while (moved) {
            moved = false;
            if (mayFrame()
                    && responder.pending()
                    && (responder.midMessage() || !requester.midMessage() || window.isShut())) {
                framed += responder.owesData() ? 1 : 0;
                responder.answer();
                moved = true;
            }
            if (mayFrame() && requester.ready() && !responder.midMessage()) {
                framed++;
                requester.issue();
                moved = true;
            }
        }
    }

    private boolean mayFrame() {
        return !outbox.blocked() && outbox.hasRoom();
    }

    /** Commits a send or write and reads its source now, or returns false if it would have to wait. */
    boolean sendInline(Operation operation) throws Breakage {
        int needed = operation.length + 2 * Outbox.OVERHEAD;
        if (outbox.room() < needed) {
            outbox.drain();
        }
        frameMessages();
        if (sends.hasUnissued() || responder.midMessage() || !requester.mayIssue(operation) || outbox.room() < needed) {
            return false;
        }
        framed++;
        requester.issueInline(operation);
        return true;
    }

    /** Grows with the programs' traffic in either direction, but not with signs of life. */
    long traffic() {
        return framed + dispatcher.traffic();
    }

    /** Grows with everything that the peer sends. */
    long heard() {
        return inbox.received();
    }

    int delivered() {
        return dispatcher.delivered();
    }

    int peerRetries() {
        return dispatcher.peerRetries();
    }

    /** Whether nothing is on its way or waiting, in either direction. */
    boolean settled() {
        return !hasOutput()
                && !sends.hasUnissued()
                && !requester.awaitsAnswer()
                && !reader.stalled()
                && !reader.paused();
    }

    /** Asks the peer for a sign of life. Returns true if it could do so with a fence, behind all that was sent. */
    boolean probe() {
        if (!requester.awaitsAnswer() && !requester.midMessage()) {
            requester.wantFence();
            return true;
        }
        if (!hasOutput()) {
            tellDeliveries(Wire.NOTE_PROBE);
        }
        return false;
    }

    /** Tells the peer exactly which of its operations took effect, and why no more will. Returns the last bytes. */
    ByteBuffer close(@Nullable Termination termination) {
        inbox.release();
        try {
            responder.answerBriefly();
            tellDeliveries(Wire.NOTE_DELIVERED);
            if (termination != null) {
                outbox.untagged(Wire.TERMINATE, true, Wire.TERMINATE_QUEUE, 1, 0)
                        .putInt(termination.code << 16)
                        .seal();
            }
        } catch (OutOfMemoryError _) {
            // No buffer is to be had, so the peer sees only the end of the stream.
        }
        return outbox.close();
    }
}
