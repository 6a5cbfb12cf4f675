package weft.provider.o2ib;

/**
 * How an endpoint's messages are said in LNet's terms. Each is one or more PUTs to one portal, in order. The user data
 * is the length of the whole message, and the offset is the piece's place in it. The lower half of the match bits is
 * {@link #DATA}, {@link #END} or {@link #TOO_LONG};
 * the upper half is the sender's time-out in milliseconds.
 */
final class Framing {
    static final int PORTAL = 40;
    static final int LARGEST_MESSAGE = 1 << 30;

    static final int DATA = 1;
    /** An empty PUT that says that its sender has closed in order. */
    static final int END = 2;
    /** An empty PUT that refuses a message: the user data is its length, and the offset is the receive's length. */
    static final int TOO_LONG = 3;

    /** Less than LNet allows, so that one side can copy a piece out while the other copies the next one in. */
    static final int PIECE = 256 * 1024;

    private Framing() {}

    static long matchBits(int meaning, long timeoutNanos) {
        return Math.min(timeoutNanos / 1_000_000, Integer.MAX_VALUE) << Integer.SIZE | meaning;
    }

    static int meaning(Message piece) {
        return (int) piece.matchBits();
    }

    static long senderTimeoutNanos(Message piece) {
        return (piece.matchBits() >>> Integer.SIZE) * 1_000_000;
    }
}
