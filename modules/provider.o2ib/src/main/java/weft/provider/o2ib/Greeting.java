package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A CONNREQ or CONNACK, which travel as the connection manager's private data.
 *
 * @param type which of them; one that was received may be of any type
 * @param terms as its sender sees them
 * @param largestMessage the sender's limit
 */
record Greeting(MessageType type, Terms terms, int largestMessage) {
    private static final int BYTES = 56;
    private static final int DEPTH = Wire.BODY;
    private static final int FRAGMENTS = Wire.BODY + 2;
    private static final int LARGEST = Wire.BODY + 4;

    Greeting(MessageType type, Terms terms) {
        this(type, terms, Wire.LARGEST_MESSAGE);
    }

    /** Reads private data, which may be padded. */
    static Greeting decode(byte[] data) throws ProtocolException {
        byte[] padded = Arrays.copyOf(data, Math.max(data.length, BYTES));
        Message message = new Message(0, MemorySegment.ofArray(padded), 0);
        MessageType type = message.parse(data.length);
        ByteBuffer bytes = ByteBuffer.wrap(padded).order(message.order());
        Terms terms = new Terms(
                message.version(),
                Short.toUnsignedInt(bytes.getShort(DEPTH)),
                Short.toUnsignedInt(bytes.getShort(FRAGMENTS)),
                bytes.getLong(Wire.SOURCE_NID),
                bytes.getLong(Wire.SOURCE_STAMP),
                bytes.getLong(Wire.DESTINATION_NID),
                bytes.getLong(Wire.DESTINATION_STAMP));
        if (terms.nid() == Nid.ANY) {
            throw Message.bad("no NID of its own");
        }
        return new Greeting(type, terms, bytes.getInt(LARGEST));
    }

    byte[] encode(ByteOrder order, boolean checksum) {
        byte[] data = new byte[BYTES];
        ByteBuffer.wrap(data)
                .order(order)
                .putShort(DEPTH, (short) terms.depth())
                .putShort(FRAGMENTS, (short) terms.fragments())
                .putInt(LARGEST, largestMessage);
        new Encoder(data, terms, order, checksum).seal(type, 0, BYTES);
        return data;
    }

    /** Whether a connection could work on these terms at all. */
    boolean isWorkable() {
        return terms.depth() >= terms.leastDepth()
                && terms.fragments() >= 1
                && Integer.compareUnsigned(largestMessage, Wire.LARGEST_MESSAGE) <= 0;
    }
}
