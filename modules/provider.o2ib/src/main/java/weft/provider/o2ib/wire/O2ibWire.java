package weft.provider.o2ib.wire;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The constants and offsets of o2iblnd's messages. Offsets count from the start of a message. */
public final class O2ibWire {
    static final int MAGIC = 0x0be91b91;
    public static final int VERSION_1 = 0x11;
    public static final int VERSION_2 = 0x12;

    public static final int LARGEST_MESSAGE = 4096;
    public static final int LARGEST_PAYLOAD = 1 << 20;
    public static final int MOST_FRAGMENTS = 257;
    public static final int VERSION_1_FRAGMENTS = 256;
    public static final int VERSION_1_DEPTH = 8;

    static final int VERSION = 4;
    public static final int TYPE = 6;
    public static final int CREDITS = 7;
    static final int LENGTH = 8;
    static final int CHECKSUM = 12;
    static final int SOURCE_NID = 16;
    static final int SOURCE_STAMP = 24;
    static final int DESTINATION_NID = 32;
    static final int DESTINATION_STAMP = 40;
    public static final int BODY = 48;

    /** The 4-byte body of the NOOP with which an endpoint says that it is closing and waits for the peer. */
    public static final int CLOSING = 1;

    /** The body of the NOOP that confirms an end whose sender asked for that. */
    public static final int END_CONFIRMED = 2;

    public static final int PAYLOAD = BODY + LNetHeader.BYTES;
    public static final int LARGEST_IMMEDIATE = LARGEST_MESSAGE - PAYLOAD;
    static final int REQUEST_COOKIE = PAYLOAD;
    static final int GET_DESCRIPTOR = REQUEST_COOKIE + 8;
    static final int REPLY_COOKIE = BODY;
    static final int STATUS = REPLY_COOKIE + 8;
    static final int SINK_COOKIE = REPLY_COOKIE + 8;
    static final int PUT_DESCRIPTOR = SINK_COOKIE + 8;
    static final int DESCRIPTOR_BYTES = 8;
    static final int FRAGMENT_BYTES = 12;

    /** The status of a GET that matched nothing: minus Linux's ENODATA. */
    public static final int NO_MATCH = -61;

    private O2ibWire() {}

    /** Converts a version's wire code to 1 or 2. */
    public static int ordinal(int version) {
        return version - VERSION_1 + 1;
    }

    /** The checksum of a message, whose own field counts as zero. It is never 0, which stands for "none". */
    static int checksum(MemorySegment memory, long start, int length) {
        return checksum(memory, start, length, -1);
    }

    /** Lustre adds C's plain chars, which are unsigned on AArch64 and from Linux 6.2 on, so either sum is right. */
    static boolean isChecksum(int claimed, MemorySegment memory, long start, int length) {
        return claimed == checksum(memory, start, length) || claimed == checksum(memory, start, length, 0xff);
    }

    private static int checksum(MemorySegment memory, long start, int length, int byteMask) {
        int sum = 0;
        for (int i = 0; i < length; i++) {
            boolean ownField = i >= CHECKSUM && i < CHECKSUM + Integer.BYTES;
            sum = Integer.rotateLeft(sum, 1) + (ownField ? 0 : memory.get(ValueLayout.JAVA_BYTE, start + i) & byteMask);
        }
        return sum == 0 ? 1 : sum;
    }

    /** Returns the byte order in which a buffer starts with the magic, or null if the magic is not there. */
    static @Nullable ByteOrder orderOf(ByteBuffer bytes, int magic) {
        int found = bytes.order(ByteOrder.BIG_ENDIAN).getInt(0);
        if (found == magic) {
            return ByteOrder.BIG_ENDIAN;
        }
        return found == Integer.reverseBytes(magic) ? ByteOrder.LITTLE_ENDIAN : null;
    }
}
