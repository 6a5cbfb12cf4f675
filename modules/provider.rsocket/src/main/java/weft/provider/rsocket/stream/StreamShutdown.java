package weft.provider.rsocket.stream;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.provider.rsocket.stream.RsocketSendQueue.Purpose;

/**
 * The state machine of a stream's shutdown: which control message is due, and when the stream is over. It has no I/O,
 * clock or lock.
 *
 * <p>The end is orderly only once the peer's disconnect has arrived, or this side's last control message has completed
 * with no data lost before it. On iWARP that completion proves nothing, so the link then waits for the peer to disconnect.
 */
public final class StreamShutdown {
    private final boolean acknowledged;
    private boolean outputShut;
    private boolean inputShut;
    private PeerState peer = PeerState.OPEN;
    private boolean dataLost;
    private @Nullable Purpose due;
    private @Nullable Purpose posted;
    private boolean postedIsPending;

    /** The furthest control message that has come from the peer. */
    private enum PeerState {
        OPEN,
        SHUT_DOWN,
        DISCONNECTED
    }

    /** Takes whether the adapter's completions mean that the peer has the bytes. */
    StreamShutdown(boolean acknowledged) {
        this.acknowledged = acknowledged;
    }

    public void shutOutput() {
        if (!outputShut) {
            outputShut = true;
            due = isInputShut() ? Purpose.DISCONNECT : Purpose.SHUTDOWN;
        }
    }

    public void shutInput() {
        // After both shutdowns have been exchanged the peer expects nothing more.
        if (outputShut && !isInputShut()) {
            due = Purpose.DISCONNECT;
        }
        inputShut = true;
    }

    /** Whether both directions are shut. Until then keepalives go on: a half-closed stream may wait for ever too. */
    public boolean isClosing() {
        return outputShut && isInputShut();
    }

    private boolean isInputShut() {
        return inputShut || peer != PeerState.OPEN;
    }

    boolean mayWrite() {
        return !outputShut;
    }

    public boolean isInputEnded() {
        return peer != PeerState.OPEN;
    }

    /** Whether the peer may still be sent credits. */
    boolean wantsUpdates() {
        return peer == PeerState.OPEN && posted != Purpose.DISCONNECT;
    }

    boolean isMessageDue() {
        return due != null;
    }

    /** Returns the message that is due, for a caller that has a control slot for it. */
    Purpose takeDue() {
        Purpose message = Objects.requireNonNull(due);
        due = null;
        posted = message;
        postedIsPending = true;
        return message;
    }

    void onShutdown() {
        if (!acknowledged && outputShut && peer == PeerState.OPEN && posted != Purpose.DISCONNECT) {
            due = Purpose.DISCONNECT; // Otherwise each side would wait for the other to disconnect.
        }
        peer = peer == PeerState.OPEN ? PeerState.SHUT_DOWN : peer;
    }

    void onDisconnect() {
        peer = PeerState.DISCONNECTED;
    }

    public void onCompleted(Purpose purpose, boolean succeeded) {
        postedIsPending &= purpose != posted;
        dataLost |= !succeeded && purpose == Purpose.DATA;
    }

    /** Whether a control message is in flight, whose completion will tell whether the data before it arrived. */
    public boolean awaitsCompletion() {
        return postedIsPending;
    }

    /** Whether an orderly end would come too early, because closing may still drop what has been sent. */
    public boolean awaitsPeer() {
        return !acknowledged && peer != PeerState.DISCONNECTED;
    }

    public boolean isOverInOrder() {
        boolean delivered = posted != null && !postedIsPending && !dataLost;
        return peer == PeerState.DISCONNECTED
                || (delivered && (posted == Purpose.DISCONNECT || peer != PeerState.OPEN));
    }

    /** Returns the state's name for an endpoint's description, or null while both directions are open. */
    public @Nullable String state() {
        if (outputShut) {
            return isClosing() ? "CLOSING" : "OUTPUT_SHUT";
        }
        return isInputShut() ? "INPUT_SHUT" : null;
    }
}
