package weft.provider.rsocket.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import weft.fabric.EndpointKind;

/**
 * What Weft adds to rsocket's private data, where librdmacm does not look. A plain stream without private data adds
 * nothing, and so is librdmacm's to the byte.
 *
 * @param kind what the sender's endpoint carries
 * @param data its program's private data
 */
public record RsocketGreeting(EndpointKind kind, byte[] data) {
    private static final int HEADER = 3;

    /** What is left of InfiniBand's 56 bytes in a request. */
    public static final int MOST_DATA = 56 - ConnectionData.BYTES - HEADER;

    private static final byte MAGIC = 'W';
    // The version of this addition, 1, in the high four bits.
    private static final byte STREAM = 0x10;
    private static final byte MESSAGE = 0x11;

    public static RsocketGreeting decode(byte[] bytes, int offset) throws ProtocolException {
        if (bytes.length < offset + HEADER || bytes[offset] != MAGIC) {
            return new RsocketGreeting(EndpointKind.STREAM, new byte[0]);
        }
        byte kind = bytes[offset + 1];
        int length = bytes[offset + 2] & 0xff;
        int start = offset + HEADER;
        if ((kind != STREAM && kind != MESSAGE) || length > Math.min(MOST_DATA, bytes.length - start)) {
            throw new ProtocolException("the peer's private data is malformed, or from a later release of Weft");
        }
        return new RsocketGreeting(
                kind == STREAM ? EndpointKind.STREAM : EndpointKind.MESSAGE,
                Arrays.copyOfRange(bytes, start, start + length));
    }

    public byte[] encode() {
        if (kind == EndpointKind.STREAM && data.length == 0) {
            return data;
        }
        return ByteBuffer.allocate(HEADER + data.length)
                .put(MAGIC)
                .put(kind == EndpointKind.STREAM ? STREAM : MESSAGE)
                .put((byte) data.length)
                .put(data)
                .array();
    }
}
