package weft.rpc.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import weft.fabric.RemoteRegion;

/**
 * The wire format, and a reusable view of one received frame. Each field is read once, because on shared memory the
 * peer can still write to a message. docs/rpc.md describes the frames.
 */
public final class Frame {
    public static final long MAGIC = 0x4350_5254_4645_57L; // "WEFTRPC", little-endian.
    public static final int VERSION = 1;

    public static final int HELLO = 1;
    public static final int WELCOME = 2;
    public static final int CALL = 3;
    public static final int GRANT = 4;
    public static final int DATA = 5;
    public static final int WRITTEN = 6;
    public static final int REPLY = 7;
    public static final int OFFER = 8;
    public static final int ERROR = 9;
    public static final int FORGET = 10;
    public static final int GOODBYE = 11;

    public static final int FIXED = 20;
    public static final int LONGEST_NAME = 255;
    public static final int LONGEST_HEADER = 1024;
    public static final int LONGEST_PREFIX = FIXED + LONGEST_NAME + LONGEST_HEADER;

    /** The most payload in one frame. A longer payload follows its call or reply. */
    public static final int LONGEST_BODY = 28 << 10;

    public static final int LONGEST = LONGEST_PREFIX + LONGEST_BODY;
    public static final int LONGEST_TEXT = 1024;

    public static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    public MemorySegment segment = MemorySegment.NULL;
    public long body;
    public int bodyLength;
    public int type;
    public int code;
    public int extra;
    public int size;
    public long id;
    public int value;

    public static void encode(MemorySegment target, int type, int code, int extra, int size, long id, int value) {
        target.set(LONG, 0, type | (code << 8) | ((long) extra << 16) | ((long) size << 32));
        target.set(LONG, 8, id);
        target.set(INT, 16, value);
    }

    public static MemorySegment encode(RemoteRegion region) {
        MemorySegment bytes = MemorySegment.ofArray(new byte[RemoteRegion.BYTES]);
        region.writeTo(bytes, 0);
        return bytes;
    }

    public static MemorySegment encode(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return MemorySegment.ofArray(bytes).asSlice(0, Math.min(bytes.length, LONGEST_TEXT));
    }

    /** Keeps a peer's text on one line, and away from a terminal's controls. */
    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }

    public void wrap(MemorySegment source, long offset, int length) throws ProtocolException {
        require(length >= FIXED && length <= LONGEST, "a frame of an impossible length");
        long first = source.get(LONG, offset);
        segment = source;
        body = offset + FIXED;
        bodyLength = length - FIXED;
        type = (int) first & 0xff;
        code = ((int) first >>> 8) & 0xff;
        extra = (int) first >>> 16;
        size = (int) (first >>> 32);
        id = source.get(LONG, offset + 8);
        value = source.get(INT, offset + 16);
        require(size >= 0 && value >= 0, "a negative number");
    }

    /** Reads the region of an offer or a grant, which must hold the whole payload. */
    public RemoteRegion region(int payloadSize) throws ProtocolException {
        require(bodyLength == RemoteRegion.BYTES, "a malformed region");
        RemoteRegion region = RemoteRegion.readFrom(segment, body);
        require(region.length() >= payloadSize, "a region that is shorter than its payload");
        return region;
    }

    public String text() throws ProtocolException {
        require(bodyLength <= LONGEST_TEXT, "an error's text that is too long");
        return printable(new String(bytes(0, bodyLength), UTF_8));
    }

    /** Returns a copy of a part of the body. */
    public byte[] bytes(int from, int length) {
        byte[] bytes = new byte[length];
        MemorySegment.copy(segment, JAVA_BYTE, body + from, bytes, 0, length);
        return bytes;
    }

    /** Checks the first frame of a connection. The caller checks the version. */
    public void requireGreeting(int expected) throws ProtocolException {
        require(type == expected && id == MAGIC, "no rpc greeting");
    }

    /** How many bytes of a payload of this size travel in its call or reply. */
    public static int inlineLength(int size) {
        return size <= LONGEST_BODY ? size : 0;
    }

    public static void require(boolean condition, String otherwise) throws ProtocolException {
        if (!condition) {
            throw new ProtocolException(otherwise);
        }
    }
}
