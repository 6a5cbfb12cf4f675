package weft.device.tcp.stream;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpSendQueue;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.FrameInput;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/**
 * One established iWARP connection. It has no clock, thread or selector: its owner says when to {@link #receive} and
 * {@link #transmit}. After a {@link TcpPairError} the only call left is {@link #close}.
 */
public final class IwarpStream {
    private static final int WRITES_PER_TURN = 4;

    private final TcpSendQueue sends;
    private final FrameInput input;
    private final FrameOutput output;
    private final IwarpRequester requester;
    private final IwarpResponder responder;
    private final FrameDispatcher dispatcher;
    private final FrameReader reader;
    private final IwarpCredit window = new IwarpCredit();
    private int deliveriesTold;
    private int probesAnswered;
    private long framed;

    public IwarpStream(
            FrameInput input,
            FrameOutput output,
            TcpRegionTable regions,
            TcpSendQueue sends,
            ReceiveMatcher arrivals,
            int readWindow) {
        this.input = input;
        this.output = output;
        this.sends = sends;
        Placement placement = new Placement();
        requester = new IwarpRequester(sends, output, window, readWindow);
        responder = new IwarpResponder(regions, output);
        dispatcher = new FrameDispatcher(regions, arrivals, requester, responder, placement, window);
        reader = new FrameReader(input, dispatcher, placement, arrivals);
    }

    /** Spares the wait for the peer's first frame, if the handshake has shown what the peer is. */
    public void expect(MpaFrame.Sender peer) {
        if (peer != MpaFrame.Sender.UNKNOWN) {
            window.onFrameHeard();
        }
        if (peer == MpaFrame.Sender.WEFT) {
            window.onHello();
        }
    }

    /** Whether the peer is another implementation of iWARP, which gets no fences and answers no probes. */
    public boolean isPeerForeign() {
        return window.isPeerForeign();
    }

    public FrameReader reader() {
        return reader;
    }

    /** Returns whether anything arrived. */
    boolean receive() throws TcpPairError {
        boolean moved = reader.read();
        completeWritten();
        return moved;
    }

    public boolean hasOutput() {
        return hasUrgentOutput() || responder.pending() || window.isCreditDue() || owesCount();
    }

    /**
     * Whether the peer needs our count of delivered messages. A fence behind a message that has no receive goes
     * unanswered, so only the count can acknowledge the earlier messages.
     */
    private boolean owesCount() {
        boolean news = reader.stalled() && deliveriesTold != dispatcher.delivered();
        return (news || probesAnswered != dispatcher.probes()) && !responder.pending() && !window.isPeerForeign();
    }

    /** Whether there is more to send than fences' answers and notes, which can wait for a reply to travel with. */
    public boolean hasUrgentOutput() {
        return !output.isEmpty() || requester.ready() || requester.fenceDue() || responder.owesData();
    }

    /** Sends what the socket takes, within bounds, and returns whether that was anything. */
    boolean transmit() throws TcpPairError {
        long before = output.written();
        for (int i = 0; i < WRITES_PER_TURN && hasOutput(); i++) {
            if (output.blocked() && !drain()) {
                break;
            }
            frameMessages();
            if (output.room() > 0) {
                frameSignals();
            }
            if (!drain()) {
                break;
            }
        }
        return output.written() != before;
    }

    private boolean drain() {
        boolean drained = output.drain();
        completeWritten();
        return drained;
    }

    /** With a foreign peer, a send or write succeeds when TCP has taken it, as on an iWARP adapter. */
    private void completeWritten() {
        if (window.isPeerForeign() && output.hasWrittenAll()) {
            requester.onAllWritten();
        }
    }

    private void frameSignals() {
        if (!responder.midMessage()) {
            requester.fence();
        }
        if (window.isCreditDue()) {
            output.note(Iwarp.NOTE_CREDIT, window.announce());
        }
        if (owesCount()) {
            tellDeliveries(Iwarp.NOTE_DELIVERED);
        }
    }

    private void tellDeliveries(int kind) {
        deliveriesTold = dispatcher.delivered();
        probesAnswered = dispatcher.probes();
        output.note(kind, deliveriesTold);
    }

    /** Frames responses and our own requests alternately, a whole message each, unless ours is waiting for credit. */
    private void frameMessages() throws TcpPairError {
        boolean moved = true;
        while (moved) {
            moved = false;
            if (mayFrame()
                    && responder.pending()
                    && (responder.midMessage() || !requester.midMessage() || window.isExhausted())) {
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
        return !output.blocked() && output.hasRoom();
    }

    /** Commits a send or write and reads its source now, or returns false if it would have to wait. */
    boolean sendInline(TcpWorkRequest operation) throws TcpPairError {
        int needed = operation.length + 2 * FrameOutput.OVERHEAD;
        if (output.room() < needed) {
            drain();
        }
        frameMessages();
        if (sends.hasUnissued() || responder.midMessage() || !requester.mayIssue(operation) || output.room() < needed) {
            return false;
        }
        framed++;
        requester.issueInline(operation);
        return true;
    }

    /** A counter that grows with the programs' traffic in either direction, but not with probes. */
    public long traffic() {
        return framed + dispatcher.traffic();
    }

    /** The number of bytes received from the peer. A foreign peer also shows that it is there by taking bytes. */
    public long heard() {
        return input.received() + (isPeerForeign() ? output.written() : 0);
    }

    /** Whether a peer that is there makes {@link #heard} grow. */
    public boolean expectsToHear() {
        return reader.listening() && (!isPeerForeign() || output.blocked() || requester.awaitsAnswer());
    }

    public int delivered() {
        return dispatcher.delivered();
    }

    public int peerRetries() {
        return dispatcher.peerRetries();
    }

    /** Whether nothing is on its way or waiting, in either direction. */
    public boolean settled() {
        return !hasOutput()
                && !sends.hasUnissued()
                && !requester.awaitsAnswer()
                && !reader.stalled()
                && !reader.paused();
    }

    /** Asks the peer to answer. Returns true if the probe is a fence, whose answer acknowledges all that was sent, or if the peer is foreign and cannot be asked. */
    public boolean probe() {
        if (isPeerForeign()) {
            return true;
        }
        if (!requester.awaitsAnswer() && !requester.midMessage()) {
            requester.wantFence();
            return true;
        }
        if (!hasOutput()) {
            tellDeliveries(Iwarp.NOTE_PROBE);
        }
        return false;
    }

    /** Tells the peer exactly which of its operations took effect, and why no more will. Returns the last bytes. */
    public ByteBuffer close(@Nullable Termination termination) {
        input.release();
        try {
            responder.answerWithoutData();
            tellDeliveries(Iwarp.NOTE_DELIVERED);
            if (termination != null) {
                output.untagged(Iwarp.TERMINATE, true, Iwarp.TERMINATE_QUEUE, 1, 0)
                        .putInt(termination.code << 16)
                        .seal();
            }
        } catch (OutOfMemoryError _) {
            // No buffer is to be had, so the peer sees only the end of the stream.
        }
        return output.close();
    }
}
