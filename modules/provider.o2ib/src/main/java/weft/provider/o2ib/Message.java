package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import weft.device.BufferAccess;

/** One receive buffer, and the view of the message in it. Nothing is to be read before {@link #parse} has passed. */
final class Message {
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** Which of its connection's receive buffers this is. */
    final int index;

    private final MemorySegment memory;
    private final long start;
    // A copy of the message up to its payload or fragments.
    private final byte[] head = new byte[MessageType.GET_REQ.leastLength];
    private boolean bigEndian;
    private long firstWord;
    private int length;

    Message(int index, MemorySegment memory, long start) {
        this.index = index;
        this.memory = memory;
        this.start = start;
    }

    /** Makes the checks that need no connection: magic, version, length, checksum, type and fragment count. */
    MessageType parse(int received) throws ProtocolException {
        if (received < Wire.BODY) {
            throw bad("a message of " + received + " bytes, less than a header");
        }
        MemorySegment.copy(memory, ValueLayout.JAVA_BYTE, start, head, 0, Math.min(received, head.length));
        firstWord = rawLong(0);
        bigEndian = (int) firstWord == Integer.reverseBytes(Wire.MAGIC);
        if (!bigEndian && (int) firstWord != Wire.MAGIC) {
            throw bad("the magic 0x" + Integer.toHexString((int) firstWord) + ", which is not o2iblnd's");
        }
        if (version() != Wire.VERSION_2 && version() != Wire.VERSION_1) {
            throw bad("the unknown version 0x" + Integer.toHexString(version()));
        }
        length = getInt(Wire.LENGTH);
        if (length < Wire.BODY || length > received) {
            throw bad("the length " + Integer.toUnsignedString(length) + " in a message of " + received + " bytes");
        }
        int checksum = getInt(Wire.CHECKSUM);
        if (checksum != 0 && checksum != Wire.checksum(memory, start, length)) {
            throw bad("a message with a wrong checksum");
        }
        return parseType();
    }

    private MessageType parseType() throws ProtocolException {
        MessageType type = MessageType.of(code());
        if (type == null) {
            throw bad("a message of the unknown type 0x" + Integer.toHexString(code()));
        }
        if (length < type.leastLength) {
            throw bad("a " + type + " with the length " + length + ", where " + type.leastLength + " is the least");
        }
        if (type == MessageType.PUT_ACK || type == MessageType.GET_REQ) {
            int count = fragmentCount();
            if (count < 1 || count > Wire.MOST_FRAGMENTS || type.leastLength + count * Wire.FRAGMENT_BYTES > length) {
                throw bad("a " + type + " of " + length + " bytes with " + count + " fragments");
            }
        }
        return type;
    }

    /** Checks that it belongs to this connection, and not to an earlier life of either side. */
    void checkAddress(Terms terms) throws ProtocolException {
        if (getLong(Wire.SOURCE_NID) != terms.peerNid() || getLong(Wire.DESTINATION_NID) != terms.nid()) {
            throw bad("a message with another connection's NID");
        }
        if (getLong(Wire.SOURCE_STAMP) != terms.peerStamp() || getLong(Wire.DESTINATION_STAMP) != terms.stamp()) {
            throw bad("a message with a stale stamp");
        }
        if (version() != terms.version()) {
            throw bad("a message of another version than the connection's");
        }
    }

    /** Whether a NOOP says {@link Wire#CLOSING}. */
    boolean saysClosing() {
        return length >= Wire.BODY + Integer.BYTES && getInt(Wire.BODY) == Wire.CLOSING;
    }

    /** Checks the LNet header of an IMMEDIATE, PUT_REQ or GET_REQ. */
    void checkEnvelope(MessageType type) throws ProtocolException {
        int kind = kind();
        boolean carries = kind == Envelope.PUT || kind == Envelope.REPLY;
        boolean suits = type == MessageType.IMMEDIATE
                ? carries || kind == Envelope.ACK || kind == Envelope.GET
                : type == MessageType.PUT_REQ ? carries : kind == Envelope.GET;
        if (!suits) {
            throw bad("a " + type + " with an LNet header of kind " + kind);
        }
        int most = !carries ? 0 : type == MessageType.IMMEDIATE ? length - Wire.PAYLOAD : Wire.LARGEST_PAYLOAD;
        if (Integer.compareUnsigned(payloadLength(), most) > 0) {
            throw bad("a " + type + " with the payload length " + payloadLength() + ", where " + most + " is the most");
        }
        if (kind == Envelope.GET && Integer.compareUnsigned(sinkLength(), Wire.LARGEST_PAYLOAD) > 0) {
            throw bad("a GET with the sink length " + sinkLength());
        }
    }

    /** Checks the descriptor of a PUT_ACK or GET_REQ, and returns how many bytes it describes. */
    int checkDescriptor(int mostFragments, int mostBytes) throws ProtocolException {
        int count = fragmentCount();
        if (count > mostFragments) {
            throw bad(count + " fragments, where " + mostFragments + " were agreed on");
        }
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += Integer.toUnsignedLong(fragmentLength(i));
        }
        if (total > mostBytes) {
            throw bad("a sink of " + total + " bytes for a transfer of " + mostBytes);
        }
        return (int) total;
    }

    void readDescriptor(Descriptor sink) {
        sink.reset(getInt(descriptor()));
        for (int i = 0, count = fragmentCount(); i < count; i++) {
            sink.add(fragmentAddress(i), fragmentLength(i));
        }
    }

    static ProtocolException bad(String what) {
        return new ProtocolException("the peer sent " + what + "; check that it speaks o2iblnd");
    }

    ByteOrder order() {
        return bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }

    int version() {
        short version = (short) (firstWord >>> (Wire.VERSION * Byte.SIZE));
        return Short.toUnsignedInt(bigEndian ? Short.reverseBytes(version) : version);
    }

    boolean is(MessageType type) {
        return code() == type.code;
    }

    int credits() {
        return (int) (firstWord >>> (Wire.CREDITS * Byte.SIZE));
    }

    /** The cookie of a PUT_REQ or GET_REQ. Cookies are only ever echoed, so they have no byte order. */
    long requestCookie() {
        return rawLong(Wire.REQUEST_COOKIE);
    }

    long replyCookie() {
        return rawLong(Wire.REPLY_COOKIE);
    }

    long sinkCookie() {
        return rawLong(Wire.SINK_COOKIE);
    }

    int status() {
        return getInt(Wire.STATUS);
    }

    int kind() {
        return rawInt(Envelope.KIND);
    }

    int payloadLength() {
        return rawInt(Envelope.PAYLOAD_LENGTH);
    }

    /** Whom the LNet header is for, which differs from the connection's end only for a router. */
    long targetNid() {
        return rawLong(Envelope.DESTINATION_NID);
    }

    long originNid() {
        return rawLong(Envelope.SOURCE_NID);
    }

    int originPid() {
        return rawInt(Envelope.SOURCE_PID);
    }

    long handleOwner() {
        return rawLong(Envelope.HANDLE);
    }

    long handleObject() {
        return rawLong(Envelope.HANDLE + 8);
    }

    long matchBits() {
        return rawLong(Envelope.MATCH_BITS);
    }

    long userData() {
        return rawLong(Envelope.FIRST_WORD);
    }

    int putPortal() {
        return rawInt(Envelope.SECOND_WORD);
    }

    int putOffset() {
        return rawInt(Envelope.SECOND_WORD + 4);
    }

    int getPortal() {
        return rawInt(Envelope.FIRST_WORD);
    }

    int getOffset() {
        return rawInt(Envelope.FIRST_WORD + 4);
    }

    int sinkLength() {
        return rawInt(Envelope.SECOND_WORD);
    }

    /** How many bytes of a PUT an ACK says were taken. */
    int accepted() {
        return rawInt(Envelope.FIRST_WORD);
    }

    void copyPayload(MemorySegment target, long offset, int count) {
        BufferAccess.toBuffer(memory, start + Wire.PAYLOAD, target, offset, count);
    }

    private int code() {
        return (int) (firstWord >>> (Wire.TYPE * Byte.SIZE)) & 0xff;
    }

    private int descriptor() {
        return is(MessageType.PUT_ACK) ? Wire.PUT_DESCRIPTOR : Wire.GET_DESCRIPTOR;
    }

    private int fragmentCount() {
        return getInt(descriptor() + 4);
    }

    private int fragmentLength(int number) {
        int bytes = memory.get(INT, fragment(number));
        return bigEndian ? Integer.reverseBytes(bytes) : bytes;
    }

    private long fragmentAddress(int number) {
        long address = memory.get(LONG, fragment(number) + Integer.BYTES);
        return bigEndian ? Long.reverseBytes(address) : address;
    }

    private long fragment(long number) {
        return start + descriptor() + Wire.DESCRIPTOR_BYTES + number * Wire.FRAGMENT_BYTES;
    }

    private int getInt(int offset) {
        return bigEndian ? Integer.reverseBytes(rawInt(offset)) : rawInt(offset);
    }

    private long getLong(int offset) {
        return bigEndian ? Long.reverseBytes(rawLong(offset)) : rawLong(offset);
    }

    private int rawInt(int offset) {
        return Bytes.getInt(head, offset);
    }

    private long rawLong(int offset) {
        return Bytes.getLong(head, offset);
    }
}
