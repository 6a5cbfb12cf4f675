package weft.provider.o2ib.endpoint;

import weft.provider.o2ib.wire.O2ibMessage;

/**
 * Maps an endpoint's messages to LNet. Each message is one or more PUTs (pieces) to one portal, in order. A piece's
 * user data is the length of the whole message, and its offset is its place in the message. The lower half of the match
 * bits is {@link #DATA}, {@link #END} or {@link #TOO_LONG}; the upper half is the sender's time-out in milliseconds.
 */
public final class EndpointFraming {
    static final int PORTAL = 40;
    public static final int LARGEST_MESSAGE = 1 << 30;

    static final int DATA = 1;
    /** An empty PUT that says that its sender has closed in order. */
    static final int END = 2;
    /** An empty PUT that refuses a message: the user data is its length, and the offset is the receive's length. */
    static final int TOO_LONG = 3;

    /** The user data of an {@link #END} whose sender waits for a confirmation, since its adapter gives none. */
    static final long CONFIRM = 1;

    /** Pieces are smaller than LNet allows, so that one side copies a piece out while the other copies the next in. */
    static final int PIECE = 256 * 1024;

    private EndpointFraming() {}

    static long matchBits(int meaning, long timeoutNanos) {
        return Math.min(timeoutNanos / 1_000_000, Integer.MAX_VALUE) << Integer.SIZE | meaning;
    }

    static int meaning(O2ibMessage piece) {
        return (int) piece.matchBits();
    }

    static long senderTimeoutNanos(O2ibMessage piece) {
        return (piece.matchBits() >>> Integer.SIZE) * 1_000_000;
    }
}
