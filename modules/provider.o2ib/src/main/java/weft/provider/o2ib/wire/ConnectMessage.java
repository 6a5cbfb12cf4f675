package weft.provider.o2ib.wire;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A CONNREQ or CONNACK, which travels as the connection manager's private data.
 *
 * @param type CONNREQ or CONNACK, though a decoded message may have any type
 * @param params the parameters as the sender sees them
 * @param largestMessage the sender's limit
 */
public record ConnectMessage(MessageType type, ConnectionParams params, int largestMessage) {
    private static final int BYTES = 56;
    private static final int DEPTH = O2ibWire.BODY;
    private static final int FRAGMENTS = O2ibWire.BODY + 2;
    private static final int LARGEST = O2ibWire.BODY + 4;

    public ConnectMessage(MessageType type, ConnectionParams params) {
        this(type, params, O2ibWire.LARGEST_MESSAGE);
    }

    /** Reads private data, which may be padded. */
    public static ConnectMessage decode(byte[] data) throws ProtocolException {
        byte[] padded = Arrays.copyOf(data, Math.max(data.length, BYTES));
        O2ibMessage message = new O2ibMessage(0, MemorySegment.ofArray(padded), 0);
        MessageType type = message.parse(data.length);
        ByteBuffer bytes = ByteBuffer.wrap(padded).order(message.order());
        ConnectionParams params = new ConnectionParams(
                message.version(),
                Short.toUnsignedInt(bytes.getShort(DEPTH)),
                Short.toUnsignedInt(bytes.getShort(FRAGMENTS)),
                bytes.getLong(O2ibWire.SOURCE_NID),
                bytes.getLong(O2ibWire.SOURCE_STAMP),
                bytes.getLong(O2ibWire.DESTINATION_NID),
                bytes.getLong(O2ibWire.DESTINATION_STAMP));
        if (params.nid() == Nid.ANY) {
            throw O2ibMessage.violation("no NID of its own");
        }
        return new ConnectMessage(type, params, bytes.getInt(LARGEST));
    }

    public byte[] encode(ByteOrder order, boolean checksum) {
        byte[] data = new byte[BYTES];
        ByteBuffer.wrap(data)
                .order(order)
                .putShort(DEPTH, (short) params.depth())
                .putShort(FRAGMENTS, (short) params.fragments())
                .putInt(LARGEST, largestMessage);
        new MessageEncoder(data, params, order, checksum).seal(type, 0, BYTES);
        return data;
    }

    /** Whether any connection could work with these parameters. */
    public boolean isWorkable() {
        return params.depth() >= params.leastDepth()
                && params.fragments() >= 1
                && Integer.compareUnsigned(largestMessage, O2ibWire.LARGEST_MESSAGE) <= 0;
    }
}
