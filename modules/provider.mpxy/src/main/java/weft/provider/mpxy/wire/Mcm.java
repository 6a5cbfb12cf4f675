package weft.provider.mpxy.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import weft.device.QueuePairAddress;

/**
 * A datagram between two daemons: 256 bytes, big-endian.
 *
 * @param source the sender's end of the connection
 * @param target the receiver's end
 * @param pair the sender's reliable queue pair, in a request or reply
 * @param mtu the sender's MTU, in bytes
 * @param reads how many remote reads the sender serves at once
 * @param stream whether the endpoints carry a stream
 */
public record Mcm(
        Op op, End source, End target, QueuePairAddress pair, int mtu, int reads, boolean stream, byte[] data) {
    public static final int BYTES = 256;
    public static final int MOST_DATA = 64;
    public static final int QUEUE_KEY = 0x78655322;
    public static final int RELIABLE = 2;
    public static final int DATAGRAM = 4;

    private static final int VERSION = 1;
    private static final int DEFAULT_MTU = 2048;
    private static final int LARGEST_MTU_CODE = 5;
    private static final short AF_INET6 = 10;
    private static final byte ON_HOST = 1;
    private static final int DATA_AT = 144;
    private static final End NOBODY = new End(0, 0, 0);
    private static final QueuePairAddress NO_PAIR = new QueuePairAddress(0, 0, 0, 0);

    /** The operations. {@code CLOSING} is Weft's own: the sender is closing, and still has messages to deliver. */
    public enum Op {
        REQ(1),
        REP(2),
        REJ_USER(3),
        REJ_CM(4),
        RTU(5),
        DREQ(6),
        DREP(7),
        CLOSING(8);

        private final int code;

        Op(int code) {
            this.code = code;
        }

        private static Op of(int code) throws ProtocolException {
            for (Op op : values()) {
                if (op.code == code) {
                    return op;
                }
            }
            throw new ProtocolException("the unknown connection message " + code);
        }
    }

    /** One end of a connection. The id distinguishes this attempt from earlier users of the 16-bit port. */
    public record End(int port, int datagramPair, int id) {}

    /** A client's part of a datagram. */
    public static Mcm of(Op op, boolean stream, byte[] data) {
        return new Mcm(op, NOBODY, NOBODY, NO_PAIR, DEFAULT_MTU, 0, stream, data);
    }

    /** As {@link #of(Op, boolean, byte[])}, for the operations that do not name the kind of endpoint. */
    public static Mcm of(Op op, byte... data) {
        return of(op, false, data);
    }

    /** Returns a copy that is addressed between two ends. */
    public Mcm between(End from, End to) {
        return new Mcm(op, from, to, pair, mtu, reads, stream, data);
    }

    /** Returns a copy with the sender's queue pair and limits. */
    public Mcm offering(QueuePairAddress own, int ownMtu, int ownReads) {
        return new Mcm(op, source, target, own, ownMtu, ownReads, stream, data);
    }

    /** Checks and reads the bytes from 0 to a buffer's limit. */
    public static Mcm decode(ByteBuffer bytes) throws ProtocolException {
        ByteBuffer in = bytes.duplicate().order(ByteOrder.BIG_ENDIAN);
        if (in.limit() != BYTES || in.getChar(0) != VERSION) {
            throw new ProtocolException("a connection message of another size or version");
        }
        int dataBytes = in.getChar(16);
        int mtuCode = Byte.toUnsignedInt(in.get(27));
        if (dataBytes > MOST_DATA || mtuCode > LARGEST_MTU_CODE) {
            throw new ProtocolException(dataBytes + " bytes of private data with the MTU code " + mtuCode);
        }
        byte[] data = new byte[dataBytes];
        in.get(DATA_AT, data);
        return new Mcm(
                Op.of(in.getChar(2)),
                new End(in.getChar(4), in.getInt(8), in.getInt(18)),
                new End(in.getChar(6), in.getInt(12), in.getInt(22)),
                address(in, 32),
                mtuCode == 0 ? DEFAULT_MTU : 128 << mtuCode,
                Byte.toUnsignedInt(in.get(26)),
                in.get(28) != 0,
                data);
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(BYTES)
                .putChar(0, (char) VERSION)
                .putChar(2, (char) op.code)
                .putChar(4, (char) source.port())
                .putChar(6, (char) target.port())
                .putInt(8, source.datagramPair())
                .putInt(12, target.datagramPair())
                .putChar(16, (char) data.length)
                .putInt(18, source.id())
                .putInt(22, target.id())
                .put(26, (byte) reads)
                .put(27, (byte) Integer.numberOfTrailingZeros(mtu / 128))
                .put(28, (byte) (stream ? 1 : 0))
                .put(DATA_AT, data);
        putAddress(out, 32, pair, RELIABLE); // One queue pair both receives and sends.
        putAddress(out, 60, pair, RELIABLE);
        return out.array();
    }

    /** Stores a queue pair's address in a big-endian buffer. */
    public static void putAddress(ByteBuffer out, int at, QueuePairAddress address, int type) {
        out.putShort(at, AF_INET6)
                .putChar(at + 2, (char) address.lid())
                .putInt(at + 4, address.number())
                .putLong(at + 8, address.gidHigh())
                .putLong(at + 16, address.gidLow())
                .put(at + 25, ON_HOST)
                .put(at + 27, (byte) type);
    }

    /** Reads a queue pair's address from a big-endian buffer. */
    public static QueuePairAddress address(ByteBuffer in, int at) {
        return new QueuePairAddress(
                in.getLong(at + 8), in.getLong(at + 16), in.getChar(at + 2), in.getInt(at + 4) & 0xff_ffff);
    }
}
