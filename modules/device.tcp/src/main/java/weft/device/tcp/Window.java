package weft.device.tcp;

/**
 * Keeps each side's sends and writes within what the other can set aside while it lacks a receive. So neither ever has
 * to stop reading, and answers always get through. Only peers that open with our note take part. Counts wrap.
 */
final class Window {
    static final int SIZE = 2 << 20;

    /** Charged for each frame. It covers the header, a note before it, and what setting them aside costs. */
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

    /** Whether a message of this length must wait for the peer's first frame, which shows if it takes part. */
    boolean needsToKnowPeer(int length) {
        return !peerKnown && (long) sent + length > SIZE;
    }

    /** The sender looks before it fills a buffer, so it may overshoot by one. */
    boolean isShut() {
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
