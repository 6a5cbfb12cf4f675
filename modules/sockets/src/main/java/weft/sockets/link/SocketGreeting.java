package weft.sockets.link;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The private data of a request for a bypass, which its answer repeats. With the client's host, which the device
 * tells, it names a TCP connection.
 *
 * @param toServer the direction that the bypass is for
 * @param serverHost see {@link #fold}
 */
public record SocketGreeting(boolean toServer, Purpose purpose, int clientPort, int serverPort, int serverHost) {
    private static final int BYTES = 12;
    private static final short MAGIC = 'W' << 8 | 'S';
    private static final byte VERSION = 2;
    private static final int TO_SERVER = 1;

    /** What a request is for. Twice the ordinal is its flag. */
    public enum Purpose {
        /** A bypass for a connection that is in use. */
        LATE,
        /** A bypass for a connection that is yet to be made. */
        EARLY,
        /** No bypass: whether a connection has reached this server, under the name that its early bypasses have. */
        INQUIRY
    }

    /** Returns null for anything but a greeting of this version. An adapter may pad it. */
    public static @Nullable SocketGreeting parse(byte[] data) {
        ByteBuffer in = ByteBuffer.wrap(data);
        if (data.length < BYTES || in.getShort() != MAGIC || in.get() != VERSION) {
            return null;
        }
        int flags = Byte.toUnsignedInt(in.get());
        if (flags >> 1 >= Purpose.values().length) {
            return null;
        }
        return new SocketGreeting(
                (flags & TO_SERVER) != 0, Purpose.values()[flags >> 1], in.getChar(), in.getChar(), in.getInt());
    }

    /** The exclusive or of an address's 32-bit words, since private data has no room for an IPv6 address. */
    public static int fold(InetAddress host) {
        int folded = 0;
        for (ByteBuffer words = ByteBuffer.wrap(host.getAddress()); words.hasRemaining(); ) {
            folded ^= words.getInt();
        }
        return folded;
    }

    /** The form that {@link #parse} reads. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putShort(MAGIC)
                .put(VERSION)
                .put((byte) ((toServer ? TO_SERVER : 0) | purpose.ordinal() << 1))
                .putChar((char) clientPort)
                .putChar((char) serverPort)
                .putInt(serverHost)
                .array();
    }
}
