package weft.device.shm.ring;

/**
 * The layout of a ring entry: a header and a small payload, in whole slots. A larger payload lies in the bulk ring. An
 * operation that is too long for one entry is cut into pieces, and each piece's entry repeats the header.
 */
public final class RingEntry {
    private static final int SLOT_BITS = 7;

    /** A pair of cache lines, which processors fetch together. */
    public static final int SLOT = 1 << SLOT_BITS;

    /** The channel's salt plus the entry's position. Stored last. */
    public static final int STAMP = 0;
    /** The control bits, the length of this piece above them, and the operation's length in the high half. */
    public static final int SHAPE = 8;
    /** The key, and the immediate value in the high half. */
    public static final int KEY = 16;

    public static final int ADDRESS = 24;
    public static final int HEADER = 32;

    /** The most payload that travels in slots. */
    public static final int CARRIED = 4 * SLOT - HEADER;

    public static final int LONGEST_PIECE = 64 * 1024;
    public static final int LONGEST_MESSAGE = 1 << 30;

    // The control bits: a kind, flags, and the sender's limit on retries.
    public static final int SEND = 0;
    public static final int WRITE = 1;
    public static final int READ = 2;
    public static final int FETCH_ADD = 3;
    public static final int COMPARE_SWAP = 4;
    /** Announces a write with immediate data whose bytes are already in place. */
    public static final int WRITTEN = 5;
    /** Does nothing but ask for {@link #CONFIRM}. */
    public static final int CONFIRM_ONLY = 6;
    /** A piece of the response to a read or an atomic. */
    public static final int RESPONSE = 7;

    public static final int KIND = 7;
    public static final int IMMEDIATE = 8;
    /** The sender waits to see this entry consumed, and may be asleep. */
    public static final int CONFIRM = 16;

    public static final int RETRIES_SHIFT = 5;
    static final int CONTROL_BITS = 8;

    private RingEntry() {}

    static int slots(int piece) {
        return piece > CARRIED ? 1 : (HEADER + SLOT - 1 + piece) >>> SLOT_BITS;
    }

    public static long shape(int control, int piece, int length) {
        return (long) length << 32 | Integer.toUnsignedLong(piece << CONTROL_BITS | control);
    }

    public static int control(long shape) {
        return (int) shape & ((1 << CONTROL_BITS) - 1);
    }

    public static int piece(long shape) {
        return (int) shape >>> CONTROL_BITS;
    }

    public static int length(long shape) {
        return (int) (shape >>> 32);
    }

    public static int retries(int control) {
        return control >>> RETRIES_SHIFT;
    }
}
