package weft.device.tcp.stream;

import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.tcp.queue.TcpReceive;
import weft.device.tcp.queue.TcpReceiveQueue;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Matches the peer's sends and immediate messages with receives, and keeps the results until they are reported. */
public final class ReceiveMatcher {
    private TcpReceiveQueue receives;
    private final ArrayDeque<TcpReceive> finished = new ArrayDeque<>();
    private @Nullable TcpReceive current;
    private int sequence;
    private boolean hasImmediate;
    private int immediate;

    public ReceiveMatcher(TcpReceiveQueue receives) {
        this.receives = receives;
    }

    /** Whether the next frame on the send queue has somewhere to go. */
    boolean canTake() {
        return current != null || receives.available() > 0;
    }

    /** Whether the next send would start on a receive that has no buffer. Needs {@link #canTake}. */
    boolean nextIsEmpty() {
        return current == null && receives.nextCapacity() == 0;
    }

    public boolean isEmpty() {
        return finished.isEmpty();
    }

    /** Whether a receive has been taken and not yet reported. */
    public boolean holdsReceive() {
        return current != null || !finished.isEmpty();
    }

    public void drawFrom(TcpReceiveQueue queue) {
        receives = queue;
    }

    void announceImmediate(int value) {
        hasImmediate = true;
        immediate = value;
    }

    /** Checks the header of a send's frame, and says where its payload goes. */
    void beginSend(int number, int offset, int length, Placement placement) throws TcpPairError {
        checkPosition(number, offset);
        if (current == null) {
            current = receives.take();
        }
        TcpReceive receive = current;
        if (!receive.usable) {
            abandon(Status.LOCAL_PROTECTION);
            throw Termination.LOCAL_FAULT.found();
        }
        if (length > receive.capacity - offset) {
            abandon(Status.LOCAL_LENGTH);
            throw Termination.TOO_LONG.found();
        }
        placement.into(receive.buffer, receive.offset + offset, length, null);
        receive.length += length;
    }

    void endSend() {
        TcpReceive receive = Objects.requireNonNull(current);
        receive.immediate = immediate;
        finish(receive, hasImmediate ? TcpReceive.Outcome.MESSAGE_WITH_IMMEDIATE : TcpReceive.Outcome.MESSAGE);
        hasImmediate = false;
    }

    void onImmediate(int number, int value, int written) throws TcpPairError {
        checkPosition(number, 0);
        if (current != null) {
            throw Termination.OPCODE.found();
        }
        TcpReceive receive = receives.take();
        receive.immediate = value;
        receive.length = written;
        finish(receive, TcpReceive.Outcome.WRITE_WITH_IMMEDIATE);
    }

    private void checkPosition(int number, int offset) throws TcpPairError {
        if (number != sequence + 1) {
            throw Termination.SEQUENCE.found();
        }
        if (offset != (current == null ? 0 : current.length)) {
            throw Termination.OFFSET.found();
        }
    }

    /** Fails the receive that is being filled, if there is one. */
    public void abandon(Status status) {
        if (current != null) {
            current.status = status;
            finish(current, TcpReceive.Outcome.FAILED);
        }
    }

    private void finish(TcpReceive receive, TcpReceive.Outcome outcome) {
        receive.outcome = outcome;
        finished.addLast(receive);
        current = null;
        sequence++;
    }

    public void reportOldest(WorkHandler handler) {
        TcpReceive receive = finished.removeFirst();
        receives.recycle(receive);
        switch (receive.outcome) {
            case MESSAGE -> handler.onReceived(receive.id, receive.length);
            case MESSAGE_WITH_IMMEDIATE -> handler.onImmediate(receive.id, receive.length, receive.immediate, false);
            case WRITE_WITH_IMMEDIATE -> handler.onImmediate(receive.id, receive.length, receive.immediate, true);
            case FAILED -> handler.onReceiveFailed(receive.id, receive.status);
        }
    }

    /** Forgets the results, which frees their entries for the other users of a shared queue. */
    public void discard() {
        finished.forEach(receives::recycle);
        finished.clear();
    }
}
