package weft.provider.o2ib.wire;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import weft.device.BufferAccess;

/** One receive buffer and a view of the message in it. The accessors are valid only after {@link #parse} returns. */
public final class O2ibMessage {
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** The index of this buffer among its connection's receive buffers. */
    public final int index;

    private final MemorySegment memory;
    private final long start;
    // A copy of the message up to its payload or fragments.
    private final byte[] head = new byte[MessageType.GET_REQ.leastLength];
    private boolean bigEndian;
    private long firstWord;
    private int length;

    public O2ibMessage(int index, MemorySegment memory, long start) {
        this.index = index;
        this.memory = memory;
        this.start = start;
    }

    /** Makes the checks that need no connection: magic, version, length, checksum, type and fragment count. */
    public MessageType parse(int received) throws ProtocolException {
        if (received < O2ibWire.BODY) {
            throw violation("a message of " + received + " bytes, less than a header");
        }
        MemorySegment.copy(memory, ValueLayout.JAVA_BYTE, start, head, 0, Math.min(received, head.length));
        firstWord = rawLong(0);
        bigEndian = (int) firstWord == Integer.reverseBytes(O2ibWire.MAGIC);
        if (!bigEndian && (int) firstWord != O2ibWire.MAGIC) {
            throw violation("the magic 0x" + Integer.toHexString((int) firstWord) + ", which is not o2iblnd's");
        }
        if (version() != O2ibWire.VERSION_2 && version() != O2ibWire.VERSION_1) {
            throw violation("the unknown version 0x" + Integer.toHexString(version()));
        }
        length = getInt(O2ibWire.LENGTH);
        if (length < O2ibWire.BODY || length > received) {
            throw violation(
                    "the length " + Integer.toUnsignedString(length) + " in a message of " + received + " bytes");
        }
        int checksum = getInt(O2ibWire.CHECKSUM);
        if (checksum != 0 && !O2ibWire.isChecksum(checksum, memory, start, length)) {
            throw violation("a message with a wrong checksum");
        }
        return parseType();
    }

    private MessageType parseType() throws ProtocolException {
        MessageType type = MessageType.of(code());
        if (type == null) {
            throw violation("a message of the unknown type 0x" + Integer.toHexString(code()));
        }
        if (length < type.leastLength) {
            throw violation(
                    "a " + type + " with the length " + length + ", where " + type.leastLength + " is the least");
        }
        if (type == MessageType.PUT_ACK || type == MessageType.GET_REQ) {
            int count = fragmentCount();
            if (count < 1
                    || count > O2ibWire.MOST_FRAGMENTS
                    || type.leastLength + count * O2ibWire.FRAGMENT_BYTES > length) {
                throw violation("a " + type + " of " + length + " bytes with " + count + " fragments");
            }
        }
        return type;
    }

    /** Checks that the message belongs to this connection, and not to an earlier incarnation of either side. */
    public void checkAddress(ConnectionParams params) throws ProtocolException {
        if (getLong(O2ibWire.SOURCE_NID) != params.peerNid() || getLong(O2ibWire.DESTINATION_NID) != params.nid()) {
            throw violation("a message with another connection's NID");
        }
        if (getLong(O2ibWire.SOURCE_STAMP) != params.peerStamp()
                || getLong(O2ibWire.DESTINATION_STAMP) != params.stamp()) {
            throw violation("a message with a stale stamp");
        }
        if (version() != params.version()) {
            throw violation("a message of another version than the connection's");
        }
    }

    /** A NOOP's body, such as {@link O2ibWire#CLOSING}, or 0 if it has none. */
    public int notice() {
        return length >= O2ibWire.BODY + Integer.BYTES ? getInt(O2ibWire.BODY) : 0;
    }

    /** Checks the LNet header of an IMMEDIATE, PUT_REQ or GET_REQ. */
    public void checkLNetHeader(MessageType type) throws ProtocolException {
        int kind = kind();
        boolean carries = kind == LNetHeader.PUT || kind == LNetHeader.REPLY;
        boolean suits = type == MessageType.IMMEDIATE
                ? carries || kind == LNetHeader.ACK || kind == LNetHeader.GET
                : type == MessageType.PUT_REQ ? carries : kind == LNetHeader.GET;
        if (!suits) {
            throw violation("a " + type + " with an LNet header of kind " + kind);
        }
        int most = !carries ? 0 : type == MessageType.IMMEDIATE ? length - O2ibWire.PAYLOAD : O2ibWire.LARGEST_PAYLOAD;
        if (Integer.compareUnsigned(payloadLength(), most) > 0) {
            throw violation(
                    "a " + type + " with the payload length " + payloadLength() + ", where " + most + " is the most");
        }
        if (kind == LNetHeader.GET && Integer.compareUnsigned(sinkLength(), O2ibWire.LARGEST_PAYLOAD) > 0) {
            throw violation("a GET with the sink length " + sinkLength());
        }
    }

    /** Checks the descriptor of a PUT_ACK or GET_REQ, and returns how many bytes it describes. */
    public int checkDescriptor(int mostFragments, int mostBytes) throws ProtocolException {
        int count = fragmentCount();
        if (count > mostFragments) {
            throw violation(count + " fragments, where " + mostFragments + " were agreed on");
        }
        long total = 0;
        for (int i = 0; i < count; i++) {
            total += Integer.toUnsignedLong(fragmentLength(i));
        }
        if (total > mostBytes) {
            throw violation("a sink of " + total + " bytes for a transfer of " + mostBytes);
        }
        return (int) total;
    }

    public void readDescriptor(RdmaDescriptor sink) {
        sink.reset(getInt(descriptor()));
        for (int i = 0, count = fragmentCount(); i < count; i++) {
            sink.add(fragmentAddress(i), fragmentLength(i));
        }
    }

    public static ProtocolException violation(String what) {
        return new ProtocolException("the peer sent " + what + "; check that it speaks o2iblnd");
    }

    ByteOrder order() {
        return bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }

    int version() {
        short version = (short) (firstWord >>> (O2ibWire.VERSION * Byte.SIZE));
        return Short.toUnsignedInt(bigEndian ? Short.reverseBytes(version) : version);
    }

    public boolean is(MessageType type) {
        return code() == type.code;
    }

    public int credits() {
        return (int) (firstWord >>> (O2ibWire.CREDITS * Byte.SIZE));
    }

    /** The cookie of a PUT_REQ or GET_REQ. Cookies are only ever echoed, so they have no byte order. */
    public long requestCookie() {
        return rawLong(O2ibWire.REQUEST_COOKIE);
    }

    public long replyCookie() {
        return rawLong(O2ibWire.REPLY_COOKIE);
    }

    public long sinkCookie() {
        return rawLong(O2ibWire.SINK_COOKIE);
    }

    public int status() {
        return getInt(O2ibWire.STATUS);
    }

    public int kind() {
        return rawInt(LNetHeader.KIND);
    }

    public int payloadLength() {
        return rawInt(LNetHeader.PAYLOAD_LENGTH);
    }

    /** The LNet header's destination, which differs from this end of the connection only for a router. */
    public long targetNid() {
        return rawLong(LNetHeader.DESTINATION_NID);
    }

    public long originNid() {
        return rawLong(LNetHeader.SOURCE_NID);
    }

    int originPid() {
        return rawInt(LNetHeader.SOURCE_PID);
    }

    public long handleOwner() {
        return rawLong(LNetHeader.HANDLE);
    }

    public long handleObject() {
        return rawLong(LNetHeader.HANDLE + 8);
    }

    public long matchBits() {
        return rawLong(LNetHeader.MATCH_BITS);
    }

    public long userData() {
        return rawLong(LNetHeader.FIRST_WORD);
    }

    public int putPortal() {
        return rawInt(LNetHeader.SECOND_WORD);
    }

    public int putOffset() {
        return rawInt(LNetHeader.SECOND_WORD + 4);
    }

    public int getPortal() {
        return rawInt(LNetHeader.FIRST_WORD);
    }

    public int getOffset() {
        return rawInt(LNetHeader.FIRST_WORD + 4);
    }

    public int sinkLength() {
        return rawInt(LNetHeader.SECOND_WORD);
    }

    /** In an ACK, how many bytes of the PUT the peer took. */
    public int accepted() {
        return rawInt(LNetHeader.FIRST_WORD);
    }

    public void copyPayload(MemorySegment target, long offset, int count) {
        BufferAccess.toBuffer(memory, start + O2ibWire.PAYLOAD, target, offset, count);
    }

    private int code() {
        return (int) (firstWord >>> (O2ibWire.TYPE * Byte.SIZE)) & 0xff;
    }

    private int descriptor() {
        return is(MessageType.PUT_ACK) ? O2ibWire.PUT_DESCRIPTOR : O2ibWire.GET_DESCRIPTOR;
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
        return start + descriptor() + O2ibWire.DESCRIPTOR_BYTES + number * O2ibWire.FRAGMENT_BYTES;
    }

    private int getInt(int offset) {
        return bigEndian ? Integer.reverseBytes(rawInt(offset)) : rawInt(offset);
    }

    private long getLong(int offset) {
        return bigEndian ? Long.reverseBytes(rawLong(offset)) : rawLong(offset);
    }

    private int rawInt(int offset) {
        return LittleEndianBytes.getInt(head, offset);
    }

    private long rawLong(int offset) {
        return LittleEndianBytes.getLong(head, offset);
    }
}
