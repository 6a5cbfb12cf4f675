package weft.provider.rsocket;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a stream ends: which control message is due, and when nothing more need be waited for. No I/O, clock or lock.
 *
 * <p>The end is orderly only once the peer's disconnect has arrived, or this side's last control message has completed
 * with no data lost before it.
 */
final class Ending {
    private boolean outputShut;
    private boolean inputShut;
    private boolean peerShut;
    private boolean peerDisconnected;
    private boolean dataLost;
    private SendQueue.@Nullable Purpose due;
    private SendQueue.@Nullable Purpose posted;
    private boolean postedIsPending;

    void shutOutput() {
        if (!outputShut) {
            outputShut = true;
            due = inputShut || peerShut ? SendQueue.Purpose.DISCONNECT : SendQueue.Purpose.SHUTDOWN;
        }
    }

    void shutInput() {
        // After both shutdowns have been exchanged the peer expects nothing more.
        if (outputShut && !inputShut && !peerShut) {
            due = SendQueue.Purpose.DISCONNECT;
        }
        inputShut = true;
    }

    /** Whether both directions are shut. Until then keepalives go on: a half-closed stream may wait for ever too. */
    boolean isClosing() {
        return outputShut && (inputShut || peerShut);
    }

    boolean mayWrite() {
        return !outputShut;
    }

    boolean isInputEnded() {
        return peerShut;
    }

    /** Whether the peer may still be sent credits. */
    boolean wantsUpdates() {
        return !peerShut && posted != SendQueue.Purpose.DISCONNECT;
    }

    boolean isMessageDue() {
        return due != null;
    }

    /** Returns the message that is due, for a caller that has a control slot for it. */
    SendQueue.Purpose takeDue() {
        SendQueue.Purpose message = Objects.requireNonNull(due);
        due = null;
        posted = message;
        postedIsPending = true;
        return message;
    }

    void onShutdown() {
        peerShut = true;
    }

    void onDisconnect() {
        peerShut = true;
        peerDisconnected = true;
    }

    void onCompleted(SendQueue.Purpose purpose, boolean succeeded) {
        postedIsPending &= purpose != posted;
        dataLost |= !succeeded && purpose == SendQueue.Purpose.DATA;
    }

    /** Whether a control message is in flight, whose completion will tell whether the data before it arrived. */
    boolean awaitsCompletion() {
        return postedIsPending;
    }

    boolean isOverInOrder() {
        if (peerDisconnected) {
            return true;
        }
        return posted != null && !postedIsPending && !dataLost && (posted == SendQueue.Purpose.DISCONNECT || peerShut);
    }

    /** The name for the listing, or null while both directions are open. */
    @Nullable
    String state() {
        if (outputShut) {
            return isClosing() ? "CLOSING" : "OUTPUT_SHUT";
        }
        return inputShut || peerShut ? "INPUT_SHUT" : null;
    }
}
