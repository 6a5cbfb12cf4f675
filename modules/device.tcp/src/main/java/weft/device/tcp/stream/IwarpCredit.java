package weft.device.tcp.stream;

import weft.device.Post;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.Iwarp;

/**
 * Credit-based flow control. It limits each side's sends and writes to what the other side's backlog can hold, so
 * neither side stops reading and responses always get through. Only a peer that sent {@link Iwarp#NOTE_HELLO} takes
 * part. Counts wrap.
 */
public final class IwarpCredit {
    public static final int SIZE = 2 << 20;

    /** The credit charged per frame, which covers its header, a note before it and their backlog entries. */
    private static final int FRAME_COST = 256;

    private boolean peerKnown;
    private boolean peerTakesPart;
    private int sent;
    private int credited;
    private int taken;
    private int announced;

    void onFrameHeard() {
        peerKnown = true;
    }

    void onHello() {
        peerTakesPart = true;
    }

    /** Whether the peer is known to be another implementation of iWARP, which sends no hello. */
    boolean isPeerForeign() {
        return peerKnown && !peerTakesPart;
    }

    /** Whether an operation must wait for the peer's first frame, which shows whether the peer is Weft. */
    boolean needsToKnowPeer(TcpWorkRequest operation) {
        return !peerKnown
                && ((long) sent + operation.length > SIZE
                        || (operation.kind == Kind.WRITE && operation.has(Post.IMMEDIATE)));
    }

    /** Whether credit has run out. The sender checks before filling a buffer, so it may overshoot by one buffer. */
    boolean isExhausted() {
        return peerTakesPart && sent - credited >= SIZE;
    }

    void onSent(int payload) {
        sent += payload + FRAME_COST;
    }

    int sent() {
        return sent;
    }

    void rewind(int earlierSent) {
        sent = earlierSent;
    }

    void onCredit(int count) {
        credited = count;
    }

    void onTaken(int payload) {
        taken += payload + FRAME_COST;
    }

    boolean isCreditDue() {
        return peerTakesPart && taken - announced >= SIZE / 4;
    }

    /** Returns the count to send to the peer. */
    int announce() {
        announced = taken;
        return taken;
    }
}
