package weft.provider.rsocket.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What each side tells the other in the private data of the request or the reply.
 *
 * @param order the sender's byte order, in which its tables must be written
 * @param credits how many unread writes the sender can hold
 * @param iomapSize entries in the sender's table of mappings
 * @param table the sender's table of slots, into which grants are written
 * @param greeting Weft's addition
 */
public record ConnectionData(
        ByteOrder order, int credits, int iomapSize, RemoteSpan table, RemoteSpan firstHalf, RsocketGreeting greeting) {
    static final int BYTES = 40;

    private static final int VERSION = 1;
    private static final int BIG_ENDIAN = 1;
    private static final int HAS_IOMAP = 2;
    private static final int PLAIN_SIZES = 128;
    private static final int SCALE = 256;

    /** Rounds a table size down to a value that its one byte on the wire can express. */
    public static int expressibleIomapSize(int size) {
        return decodeSize(encodeSize(size));
    }

    public static ConnectionData decode(byte[] privateData) throws ProtocolException {
        if (privateData.length < BYTES || privateData[0] != VERSION) {
            throw new ProtocolException("the peer does not speak version 1 of rsocket; check its provider");
        }
        ByteBuffer in = ByteBuffer.wrap(privateData);
        int flags = in.get(1);
        ConnectionData data = new ConnectionData(
                (flags & BIG_ENDIAN) != 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                in.getChar(2),
                (flags & HAS_IOMAP) != 0 ? decodeSize(in.get(7) & 0xff) : 0,
                RemoteSpan.read(in.position(8)),
                RemoteSpan.read(in),
                RsocketGreeting.decode(privateData, BYTES));
        if (data.credits == 0 || data.table.length() < TargetTables.SLOTS || data.firstHalf.length() <= 0) {
            throw new ProtocolException("the peer offered " + data.credits + " credits, " + data.table.length()
                    + " slots and " + data.firstHalf.length() + " bytes, with which nothing can be sent");
        }
        return data;
    }

    public byte[] encode() {
        byte[] addition = greeting.encode();
        ByteBuffer out = ByteBuffer.allocate(BYTES + addition.length);
        out.put((byte) VERSION).put((byte) (HAS_IOMAP | (order.equals(ByteOrder.BIG_ENDIAN) ? BIG_ENDIAN : 0)));
        out.putChar((char) credits).putInt(encodeSize(iomapSize));
        table.write(out);
        firstHalf.write(out);
        return out.put(addition).array();
    }

    private static int encodeSize(int size) {
        return size <= PLAIN_SIZES ? size : PLAIN_SIZES + size / SCALE;
    }

    private static int decodeSize(int encoded) {
        return encoded <= PLAIN_SIZES ? encoded : (encoded - PLAIN_SIZES) * SCALE;
    }
}
