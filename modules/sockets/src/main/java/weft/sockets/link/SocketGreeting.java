package weft.sockets.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data by which two Weft sockets know each other. A listener sends it only while it holds the TCP port of
 * the same address, which tells it from any other rsocket listener.
 *
 * <pre>
 * 0: 'W' 'S'   2: version   3: log2 of receiveBuffer   4: port   6: handoverPort   8: token   12: flags   (big-endian)
 * </pre>
 *
 * @param port the connector's: in a request the TCP port that it has bound, or 0; in the answer the one it is given, or 0
 * @param receiveBuffer the sender's {@code SO_RCVBUF} if it was set, or 0
 * @param handoverPort where the sender takes a {@link Handover}, or 0
 * @param token names the connection there
 * @param wantsLine flag 1: the connector would like to use the stream again, as a {@link PooledStream}
 */
public record SocketGreeting(int port, int receiveBuffer, int handoverPort, int token, boolean wantsLine) {
    /** Stands for the greeting of a peer that is not a Weft socket. */
    public static final SocketGreeting NONE = new SocketGreeting(0, 0, 0, 0, false);

    static final int BYTES = 13;

    private static final short MAGIC = 'W' << 8 | 'S';
    private static final byte VERSION = 1;
    private static final int WANTS_LINE = 1;
    private static final int LARGEST_SHIFT = 30;

    /** Reads untrusted private data, and returns null unless it is a greeting of this version. */
    public static @Nullable SocketGreeting parse(byte[] data) {
        ByteBuffer in = ByteBuffer.wrap(data);
        if (data.length < BYTES || in.getShort() != MAGIC || in.get() != VERSION) {
            return null;
        }
        int shift = Math.clamp(in.get(), 0, LARGEST_SHIFT);
        return new SocketGreeting(
                in.getChar(), shift == 0 ? 0 : 1 << shift, in.getChar(), in.getInt(), (in.get() & WANTS_LINE) != 0);
    }

    /** The port that both ends report for the connector, which is the device's if neither greeting names one. */
    public static int callerPort(SocketGreeting request, SocketGreeting answer, int devicePort) {
        return request.port != 0 ? request.port : answer.port != 0 ? answer.port : devicePort;
    }

    /** The private data. */
    public byte[] toBytes() {
        int shift = receiveBuffer == 0 ? 0 : Integer.SIZE - Integer.numberOfLeadingZeros(receiveBuffer - 1);
        return ByteBuffer.allocate(BYTES)
                .putShort(MAGIC)
                .put(VERSION)
                .put((byte) shift)
                .putChar((char) port)
                .putChar((char) handoverPort)
                .putInt(token)
                .put((byte) (wantsLine ? WANTS_LINE : 0))
                .array();
    }
}
