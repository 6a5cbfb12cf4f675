package weft.device.tcp.wire;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The layout of an iWARP frame: MPA's length, padding and CRC (RFC 5044) around a DDP segment (RFC 5041) that carries
 * an RDMAP message (RFC 5040, RFC 7306). Offsets count from the length field.
 */
public final class Iwarp {
    public static final ValueLayout.OfChar U16 = ValueLayout.JAVA_CHAR_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    public static final ValueLayout.OfInt I32 = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    public static final ValueLayout.OfLong I64 = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    static final ValueLayout.OfInt CRC = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    public static final int LENGTH_BYTES = 2;
    static final int CRC_BYTES = 4;

    public static final int CONTROL = 2;
    public static final int TAGGED = 0x8000;
    public static final int LAST = 0x4000;
    public static final int VERSION_MASK = 0x03c0;
    public static final int VERSIONS = 0x0140;
    public static final int OPCODE_MASK = 0x000f;

    public static final int STAG = 4;
    public static final int TAGGED_OFFSET = 8;
    public static final int TAGGED_HEADER = 16;

    public static final int QUEUE = 8;
    public static final int SEQUENCE = 12;
    public static final int MESSAGE_OFFSET = 16;
    public static final int UNTAGGED_HEADER = 20;

    public static final int WRITE = 0;
    public static final int READ_REQUEST = 1;
    public static final int READ_RESPONSE = 2;
    public static final int SEND = 3;
    public static final int SEND_SOLICITED = 5;
    public static final int TERMINATE = 7;
    public static final int IMMEDIATE = 8;
    public static final int IMMEDIATE_SOLICITED = 9;
    public static final int ATOMIC_REQUEST = 10;
    public static final int ATOMIC_RESPONSE = 11;

    public static final int SEND_QUEUE = 0;
    public static final int REQUEST_QUEUE = 1;
    public static final int TERMINATE_QUEUE = 2;
    public static final int ATOMIC_RESPONSE_QUEUE = 3;

    public static final int READ_REQUEST_BODY = 28;
    public static final int IMMEDIATE_BODY = 8;
    public static final int ATOMIC_REQUEST_BODY = 52;
    public static final int ATOMIC_RESPONSE_BODY = 12;

    public static final int FETCH_ADD = 0;
    public static final int COMPARE_SWAP = 2;

    /** The tag of the oldest unanswered read's buffer, which is the only memory that a response can reach. */
    public static final int SINK_STAG = 1;

    /** The most payload that we send in one frame, whose size MPA limits to 64,768. We accept any length. */
    static final int MAX_PAYLOAD = 0xfc00;

    /** A message below this size is never split into frames. */
    public static final int BULK = 16 * 1024;

    /** The reads and atomics that we serve at once, and the most that we issue. A power of two. */
    public static final int READ_WINDOW = 128;

    /**
     * A write of no bytes with this tag ("WFT1") is a note: its offset holds a kind and a value. RFC 5041 has such
     * writes go unchecked, so other implementations ignore them.
     */
    public static final int NOTE_STAG = 0x57465431;

    /** The first frame. Its value is how often the sender would retry a peer that has no receive. */
    public static final int NOTE_HELLO = 1;

    /** The value is the immediate data of the next send. */
    public static final int NOTE_IMMEDIATE = 2;

    /** The value counts the peer's sends, writes and immediate messages that have taken effect. */
    public static final int NOTE_DELIVERED = 3;

    /** The value is the total credit returned to the peer so far. */
    public static final int NOTE_CREDIT = 4;

    /**
     * As {@link #NOTE_DELIVERED}, and asks for the peer's count. Unlike a fence, it overtakes a message that has no
     * receive.
     */
    public static final int NOTE_PROBE = 5;

    private Iwarp() {}

    /** Converts to and from the host's byte order, in which programs on iWARP send the stand-in for immediate data. */
    public static int inHostOrder(int value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Integer.reverseBytes(value);
    }

    /** The bytes of a whole frame whose header and payload end at {@code end}. */
    public static int frameSize(int end) {
        return ((end + 3) & ~3) + CRC_BYTES;
    }
}
