package weft.device.tcp;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;

/** Spells out iWARP frames from the RFCs' figures, without the device's own constants. */
public final class Frames {
    private Frames() {}

    static byte[] hex(String format, Object... values) {
        return HexFormat.of().parseHex(format.formatted(values).replace(" ", ""));
    }

    /** Puts MPA's length, padding and an unused CRC field around a DDP segment. */
    static byte[] frame(byte[] header, int payload) {
        int length = header.length + payload;
        byte[] frame = new byte[(length + 5) / 4 * 4 + 4];
        ByteBuffer.wrap(frame).putShort((short) length).put(header);
        Arrays.fill(frame, 2 + header.length, 2 + length, (byte) 0x5a);
        return frame;
    }

    public static byte[] write(int stag, long offset, int length) {
        return frame(hex("c140 %08x %016x", stag, offset), length);
    }

    public static byte[] note(int kind, int value) {
        return write(0x57465431, (long) kind << 32 | value, 0);
    }

    public static byte[] send(int sequence, int offset, int length, boolean last) {
        return frame(hex("%s43 00000000 00000000 %08x %08x", last ? "41" : "01", sequence, offset), length);
    }

    public static byte[] immediate(int sequence, int value, int length) {
        return frame(hex("4148 00000000 00000000 %08x 00000000 %08x %08x", sequence, value, length), 0);
    }

    public static byte[] readRequest(int sequence, int length, int stag, long offset) {
        return frame(
                hex(
                        "4141 00000000 00000001 %08x 00000000 00000001 %016x %08x %08x %016x",
                        sequence, 0L, length, stag, offset),
                0);
    }

    public static byte[] fence(int sequence) {
        return readRequest(sequence, 0, 1, 0);
    }

    public static byte[] readResponse(int length) {
        return frame(hex("c142 00000001 %016x", 0L), length);
    }

    public static byte[] fetchAdd(int sequence, int stag, long offset, long addend, long mask) {
        return frame(
                hex(
                        "414a 00000000 00000001 %08x 00000000 00000000 %08x %08x %016x %016x %016x %016x %016x",
                        sequence, sequence, stag, offset, addend, mask, 0L, -1L),
                0);
    }

    public static byte[] atomicResponse(int sequence, int request, long value) {
        return frame(hex("414b 00000000 00000003 %08x 00000000 %08x %016x", sequence, request, value), 0);
    }

    static byte[] terminate(int code) {
        return frame(hex("4147 00000000 00000002 00000001 00000000 %04x0000", code), 0);
    }

    public static byte[] greeting(String kind, String rest) {
        byte[] key = ("MPA ID " + kind + " Frame").getBytes(StandardCharsets.US_ASCII);
        return hex("%s %s", HexFormat.of().formatHex(key), rest);
    }
}
