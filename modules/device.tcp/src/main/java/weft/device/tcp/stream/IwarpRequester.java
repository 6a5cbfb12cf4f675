package weft.device.tcp.stream;

import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.Post;
import weft.device.Status;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.tcp.queue.TcpSendQueue;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/**
 * Turns posted work requests into frames, and the peer's responses into completions.
 *
 * <p>iWARP acknowledges nothing, but it answers reads in order. So a signalled send or write is followed by a fence, a
 * read of no bytes, whose answer acknowledges everything before it. One fence serves a whole batch.
 * A foreign peer gets no fences: it may serve no reads, and siw breaks on an empty read that arrives while it sends.
 */
final class IwarpRequester {
    private final TcpSendQueue sends;
    private final FrameOutput output;
    private final IwarpCredit window;
    private final int readWindow;

    /**
     * For each unanswered request: the number of the read or atomic, or for a fence the bitwise complement of the
     * number of the first work request after it.
     */
    private final long[] unanswered = new long[Iwarp.READ_WINDOW];

    private int requests;
    private int answers;
    private int atomicAnswers;
    private int readsInFlight;
    private int answerOffset;
    private int sendSequence;
    private int messages;
    private int offset;
    private boolean fenceWanted;

    IwarpRequester(TcpSendQueue sends, FrameOutput output, IwarpCredit window, int readWindow) {
        this.sends = sends;
        this.output = output;
        this.window = window;
        this.readWindow = readWindow;
    }

    boolean midMessage() {
        return offset > 0;
    }

    boolean awaitsAnswer() {
        return requests != answers;
    }

    /** Whether {@link #issue} has something to do. */
    boolean ready() {
        if (!sends.hasUnissued()) {
            return false;
        }
        TcpWorkRequest next = sends.get(sends.issued());
        return next.fault != null ? sends.done() == sends.issued() : mayIssue(next);
    }

    /**
     * The peer copies a read's bytes only when its socket has room, so a later operation that could change those bytes
     * is held back on this side. To hold it back, the peer would have to stop reading, which can deadlock.
     */
    boolean mayIssue(TcpWorkRequest operation) {
        return (readsInFlight == 0 || operation.kind == Kind.READ)
                && (operation.kind.fetches()
                        ? requests - answers < readWindow || readWindow == 0
                        : !window.isExhausted() && !awaitsPeer(operation));
    }

    private boolean awaitsPeer(TcpWorkRequest operation) {
        return offset == 0 && window.needsToKnowPeer(operation);
    }

    /** Frames as much of the next operation as there is room for. */
    void issue() throws TcpPairError {
        TcpWorkRequest next = sends.get(sends.issued());
        if (next.fault != null) {
            throw new TcpPairError(next.fault, next.fault.description());
        }
        if (next.kind.fetches()) {
            request(next);
            return;
        }
        try {
            frame(next);
        } catch (BadBufferException _) {
            next.fault = Status.LOCAL_PROTECTION;
            offset = 0;
        }
    }

    /** Frames all of a send or write that has not been committed yet. If its source throws, nothing has happened. */
    void issueInline(TcpWorkRequest operation) {
        int mark = output.mark();
        int sent = window.sent();
        try {
            frame(operation);
        } catch (BadBufferException e) {
            output.rewind(mark);
            window.rewind(sent);
            offset = 0;
            throw e;
        }
        sends.commit();
    }

    private void frame(TcpWorkRequest operation) {
        boolean send = operation.kind == Kind.SEND;
        boolean immediate = operation.has(Post.IMMEDIATE);
        if (send && immediate && offset == 0) {
            output.note(Iwarp.NOTE_IMMEDIATE, operation.immediate);
        }
        if (send || !immediate || operation.length > 0) {
            if (!frameData(operation, send)) {
                return;
            }
            messages++;
        }
        if (send) {
            sendSequence++;
        } else if (immediate) {
            frameImmediate(operation);
            window.onSent(0);
            messages++;
        }
        operation.lastMessage = messages;
        sends.onIssued();
        fenceWanted |= operation.has(Post.SIGNALLED);
        if (operation.length >= Iwarp.BULK) {
            fence(); // A fence cannot be sent mid-message, where a batch of large messages nearly always ends.
        }
    }

    /** Few implementations have RFC 7306's Immediate Data, so a foreign peer gets the value as a Send. */
    private void frameImmediate(TcpWorkRequest write) {
        if (window.isPeerForeign()) {
            output.untagged(Iwarp.SEND, true, Iwarp.SEND_QUEUE, ++sendSequence, 0)
                    .putInt(Iwarp.inHostOrder(write.immediate))
                    .seal();
        } else {
            output.untagged(Iwarp.IMMEDIATE, true, Iwarp.SEND_QUEUE, ++sendSequence, 0)
                    .putInt(write.immediate)
                    .putInt(write.length)
                    .seal();
        }
    }

    private boolean frameData(TcpWorkRequest operation, boolean send) {
        do {
            int length = output.fit(operation.length - offset);
            boolean last = offset + length == operation.length;
            if (send) {
                output.untagged(Iwarp.SEND, last, Iwarp.SEND_QUEUE, sendSequence + 1, offset);
            } else {
                output.tagged(
                        Iwarp.WRITE, last, length > 0 ? operation.remoteKey : 0, operation.remoteAddress + offset);
            }
            output.payload(operation.buffer, operation.offset + offset, length).seal();
            window.onSent(length);
            offset = last ? 0 : offset + length;
        } while (offset > 0 && output.room() > FrameOutput.OVERHEAD + Long.BYTES);
        return offset == 0;
    }

    private void request(TcpWorkRequest operation) throws TcpPairError {
        if (readWindow == 0) {
            throw new TcpPairError(Status.REMOTE_INVALID, "the peer serves no reads or atomics");
        }
        expect(sends.issued());
        sends.onIssued();
        if (operation.kind == Kind.READ) {
            readsInFlight++;
            requestRead(operation.length, operation.remoteKey, operation.remoteAddress);
            return;
        }
        boolean add = operation.kind == Kind.FETCH_ADD;
        output.untagged(Iwarp.ATOMIC_REQUEST, true, Iwarp.REQUEST_QUEUE, requests, 0)
                .putInt(add ? Iwarp.FETCH_ADD : Iwarp.COMPARE_SWAP)
                .putInt(requests)
                .putInt(operation.remoteKey)
                .putLong(operation.remoteAddress)
                .putLong(add ? operation.operand : operation.replacement)
                .putLong(add ? 0 : -1)
                .putLong(add ? 0 : operation.operand)
                .putLong(-1)
                .seal();
    }

    private void requestRead(int length, int key, long address) {
        output.untagged(Iwarp.READ_REQUEST, true, Iwarp.REQUEST_QUEUE, requests, 0)
                .putInt(Iwarp.SINK_STAG)
                .putLong(0)
                .putInt(length)
                .putInt(key)
                .putLong(address)
                .seal();
    }

    private void expect(long entry) {
        unanswered[requests++ & (Iwarp.READ_WINDOW - 1)] = entry;
        fenceWanted = false;
    }

    void wantFence() {
        fenceWanted = true;
    }

    boolean fenceDue() {
        return (fenceWanted || (!awaitsAnswer() && nextNeedsAnswer()))
                && offset == 0
                && requests - answers < readWindow
                && !window.isPeerForeign();
    }

    /**
     * Whether the next work request must wait for an answer. An invalid request fails only after its predecessors have
     * succeeded, and a large request or one with immediate data waits to learn what the peer is.
     */
    private boolean nextNeedsAnswer() {
        if (!sends.hasUnissued()) {
            return false;
        }
        TcpWorkRequest next = sends.get(sends.issued());
        return next.fault != null || awaitsPeer(next);
    }

    void fence() {
        if (fenceDue()) {
            expect(~sends.issued());
            requestRead(0, Iwarp.SINK_STAG, 0);
        }
    }

    /** Checks a read response's header, and says where its payload goes. */
    void beginReadResponse(int stag, long at, int length, boolean last, Placement placement) throws TcpPairError {
        TcpWorkRequest read = oldestUnanswered();
        int remaining = read == null ? 0 : read.length - answerOffset;
        if (read != null && read.kind != Kind.READ) {
            throw Termination.OPCODE.found();
        }
        if (length > remaining
                || (last && length < remaining)
                || (length > 0 && (stag != Iwarp.SINK_STAG || at != answerOffset))) {
            throw Termination.OFFSET.found();
        }
        if (read != null) {
            placement.into(read.buffer, read.offset + answerOffset, length, null);
        }
        answerOffset += length;
    }

    void endReadResponse() throws TcpPairError {
        if (oldestUnanswered() != null) {
            readsInFlight--;
            sends.succeedBefore(sends.done() + 1);
        }
        answerOffset = 0;
        answers++;
    }

    void onAtomicResponse(int sequence, int request, long value) throws TcpPairError {
        TcpWorkRequest atomic = oldestUnanswered();
        if (atomic == null || atomic.kind == Kind.READ) {
            throw Termination.OPCODE.found();
        }
        if (sequence != ++atomicAnswers || request != answers + 1) {
            throw Termination.SEQUENCE.found();
        }
        try {
            BufferAccess.setLong(atomic.buffer, atomic.offset, value);
        } catch (BadBufferException _) {
            throw new TcpPairError(Status.LOCAL_PROTECTION, "it was to take an atomic's result");
        }
        sends.succeedBefore(sends.done() + 1);
        answers++;
    }

    /** Returns the operation that is being answered, or null for a fence. Everything before it has succeeded. */
    private @Nullable TcpWorkRequest oldestUnanswered() throws TcpPairError {
        if (!awaitsAnswer()) {
            throw Termination.OPCODE.found();
        }
        long entry = unanswered[answers & (Iwarp.READ_WINDOW - 1)];
        sends.succeedBefore(entry < 0 ? ~entry : entry);
        return entry < 0 ? null : sends.get(entry);
    }

    void onAllWritten() {
        onDelivered(messages);
    }

    /** Completes the sends and writes that the peer's count of delivered messages covers. */
    void onDelivered(int count) {
        while (sends.done() < sends.issued()) {
            TcpWorkRequest oldest = sends.get(sends.done());
            if (oldest.kind.fetches() || oldest.lastMessage - count > 0) {
                return;
            }
            sends.succeedBefore(sends.done() + 1);
        }
    }
}
