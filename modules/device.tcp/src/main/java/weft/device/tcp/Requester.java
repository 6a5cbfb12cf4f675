package weft.device.tcp;

import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.Post;
import weft.device.Status;

/**
 * Turns posted operations into frames, and the peer's answers into successes.
 *
 * <p>iWARP acknowledges nothing, but it answers reads in order. So a signalled send or write is followed by a fence, a
 * read of no bytes, whose answer vouches for everything before it. One fence serves a whole batch.
 */
final class Requester {
    private final SendQueue sends;
    private final Outbox outbox;
    private final Window window;
    private final int readWindow;

    /** For each unanswered request: a fetching operation's number, or the complement of the first one after a fence. */
    private final long[] unanswered = new long[Wire.READ_WINDOW];

    private int requests;
    private int answers;
    private int atomicAnswers;
    private int readsInFlight;
    private int answerOffset;
    private int sendSequence;
    private int messages;
    private int offset;
    private boolean fenceWanted;

    Requester(SendQueue sends, Outbox outbox, Window window, int readWindow) {
        this.sends = sends;
        this.outbox = outbox;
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
        Operation next = sends.get(sends.issued());
        return next.fault != null ? sends.done() == sends.issued() : mayIssue(next);
    }

    /**
     * The peer takes a read's bytes only when its socket has room for them, so whatever could change them waits here.
     * Waiting there would mean not reading, and two sides that did so would deadlock.
     */
    boolean mayIssue(Operation operation) {
        return (readsInFlight == 0 || operation.kind == Operation.Kind.READ)
                && (operation.fetches() ? requests - answers < readWindow : !window.isShut() && !awaitsPeer(operation));
    }

    private boolean awaitsPeer(Operation operation) {
        return offset == 0 && window.needsToKnowPeer(operation.length);
    }

    /** Frames as much of the next operation as there is room for. */
    void issue() throws Breakage {
        Operation next = sends.get(sends.issued());
        if (next.fault != null) {
            throw new Breakage(next.fault, next.fault.description());
        }
        if (next.fetches()) {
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
    void issueInline(Operation operation) {
        int mark = outbox.mark();
        int sent = window.sent();
        try {
            frame(operation);
        } catch (BadBufferException e) {
            outbox.rewind(mark);
            window.rewind(sent);
            offset = 0;
            throw e;
        }
        sends.commit();
    }

    private void frame(Operation operation) {
        boolean send = operation.kind == Operation.Kind.SEND;
        boolean immediate = operation.has(Post.IMMEDIATE);
        if (send && immediate && offset == 0) {
            outbox.note(Wire.NOTE_IMMEDIATE, operation.immediate);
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
            outbox.untagged(Wire.IMMEDIATE, true, Wire.SEND_QUEUE, ++sendSequence, 0)
                    .putInt(operation.immediate)
                    .putInt(operation.length)
                    .seal();
            window.onSent(0);
            messages++;
        }
        operation.lastMessage = messages;
        sends.onIssued();
        fenceWanted |= operation.has(Post.SIGNALLED);
        if (operation.length >= Wire.BULK) {
            fence(); // In a run of large messages, the end of a batch would nearly always fall inside one.
        }
    }

    private boolean frameData(Operation operation, boolean send) {
        do {
            int length = outbox.fit(operation.length - offset);
            boolean last = offset + length == operation.length;
            if (send) {
                outbox.untagged(Wire.SEND, last, Wire.SEND_QUEUE, sendSequence + 1, offset);
            } else {
                outbox.tagged(Wire.WRITE, last, length > 0 ? operation.remoteKey : 0, operation.remoteAddress + offset);
            }
            outbox.payload(operation.buffer, operation.offset + offset, length).seal();
            window.onSent(length);
            offset = last ? 0 : offset + length;
        } while (offset > 0 && outbox.room() > Outbox.OVERHEAD + Long.BYTES);
        return offset == 0;
    }

    private void request(Operation operation) {
        expect(sends.issued());
        sends.onIssued();
        if (operation.kind == Operation.Kind.READ) {
            readsInFlight++;
            requestRead(operation.length, operation.remoteKey, operation.remoteAddress);
            return;
        }
        boolean add = operation.kind == Operation.Kind.FETCH_ADD;
        outbox.untagged(Wire.ATOMIC_REQUEST, true, Wire.REQUEST_QUEUE, requests, 0)
                .putInt(add ? Wire.FETCH_ADD : Wire.COMPARE_SWAP)
                .putInt(requests)
                .putInt(operation.remoteKey)
                .putLong(operation.remoteAddress)
                .putLong(operation.operand)
                .putLong(add ? 0 : -1)
                .putLong(add ? 0 : operation.expected)
                .putLong(-1)
                .seal();
    }

    private void requestRead(int length, int key, long address) {
        outbox.untagged(Wire.READ_REQUEST, true, Wire.REQUEST_QUEUE, requests, 0)
                .putInt(Wire.SINK_STAG)
                .putLong(0)
                .putInt(length)
                .putInt(key)
                .putLong(address)
                .seal();
    }

    private void expect(long entry) {
        unanswered[requests++ & (Wire.READ_WINDOW - 1)] = entry;
        fenceWanted = false;
    }

    void wantFence() {
        fenceWanted = true;
    }

    boolean fenceDue() {
        return (fenceWanted || (!awaitsAnswer() && nextNeedsAnswer()))
                && offset == 0
                && requests - answers < readWindow;
    }

    /** A faulty operation fails only after those before it have succeeded, and any answer shows who the peer is. */
    private boolean nextNeedsAnswer() {
        if (!sends.hasUnissued()) {
            return false;
        }
        Operation next = sends.get(sends.issued());
        return next.fault != null || awaitsPeer(next);
    }

    void fence() {
        if (fenceDue()) {
            expect(~sends.issued());
            requestRead(0, Wire.SINK_STAG, 0);
        }
    }

    /** Checks a read response's header, and says where its payload goes. */
    void beginReadResponse(int stag, long at, int length, boolean last, Placement placement) throws Breakage {
        Operation read = oldestUnanswered();
        int remaining = read == null ? 0 : read.length - answerOffset;
        if (read != null && read.kind != Operation.Kind.READ) {
            throw Termination.OPCODE.found();
        }
        if (length > remaining
                || (last && length < remaining)
                || (length > 0 && (stag != Wire.SINK_STAG || at != answerOffset))) {
            throw Termination.OFFSET.found();
        }
        if (read != null) {
            placement.into(read.buffer, read.offset + answerOffset, length, null);
        }
        answerOffset += length;
    }

    void endReadResponse() throws Breakage {
        if (oldestUnanswered() != null) {
            readsInFlight--;
            sends.succeedBefore(sends.done() + 1);
        }
        answerOffset = 0;
        answers++;
    }

    void onAtomicResponse(int sequence, int request, long value) throws Breakage {
        Operation atomic = oldestUnanswered();
        if (atomic == null || atomic.kind == Operation.Kind.READ) {
            throw Termination.OPCODE.found();
        }
        if (sequence != ++atomicAnswers || request != answers + 1) {
            throw Termination.SEQUENCE.found();
        }
        try {
            BufferAccess.setLong(atomic.buffer, atomic.offset, value);
        } catch (BadBufferException _) {
            throw new Breakage(Status.LOCAL_PROTECTION, "it was to take an atomic's result");
        }
        sends.succeedBefore(sends.done() + 1);
        answers++;
    }

    /** Returns the operation that is being answered, or null for a fence. Everything before it has succeeded. */
    private @Nullable Operation oldestUnanswered() throws Breakage {
        if (!awaitsAnswer()) {
            throw Termination.OPCODE.found();
        }
        long entry = unanswered[answers & (Wire.READ_WINDOW - 1)];
        sends.succeedBefore(entry < 0 ? ~entry : entry);
        return entry < 0 ? null : sends.get(entry);
    }

    /** The peer says how many messages it has taken. */
    void onDelivered(int count) {
        while (sends.done() < sends.issued()) {
            Operation oldest = sends.get(sends.done());
            if (oldest.fetches() || oldest.lastMessage - count > 0) {
                return;
            }
            sends.succeedBefore(sends.done() + 1);
        }
    }
}
