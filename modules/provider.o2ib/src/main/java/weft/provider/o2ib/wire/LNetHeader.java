package weft.provider.o2ib.wire;

/** An outgoing LNet header, which is little-endian whatever the sender's byte order. Instances are reused. */
public final class LNetHeader {
    static final int BYTES = 72;

    public static final int ACK = 0;
    public static final int PUT = 1;
    public static final int GET = 2;
    static final int REPLY = 3;

    public static final int LUSTRE_PID = 12345;
    /** Both halves of the handle of a PUT that wants no ACK. */
    public static final long NO_HANDLE = -1;

    static final int DESTINATION_NID = O2ibWire.BODY;
    static final int SOURCE_NID = O2ibWire.BODY + 8;
    static final int DESTINATION_PID = O2ibWire.BODY + 16;
    static final int SOURCE_PID = O2ibWire.BODY + 20;
    static final int KIND = O2ibWire.BODY + 24;
    static final int PAYLOAD_LENGTH = O2ibWire.BODY + 28;
    static final int HANDLE = O2ibWire.BODY + 32;
    static final int MATCH_BITS = O2ibWire.BODY + 48;
    // What these two words hold depends on the kind.
    static final int FIRST_WORD = O2ibWire.BODY + 56;
    static final int SECOND_WORD = O2ibWire.BODY + 64;

    private long destinationNid;
    private int destinationPid;
    private long handleOwner = NO_HANDLE;
    private long handleObject = NO_HANDLE;
    private int kind;
    private int payloadLength;
    private long matchBits;
    private long firstWord;
    private long secondWord;

    public LNetHeader to(long nid, int pid) {
        destinationNid = nid;
        destinationPid = pid;
        return this;
    }

    /** Sets the handle that an answer will echo, or that this answer echoes. */
    public LNetHeader handle(long owner, long object) {
        handleOwner = owner;
        handleObject = object;
        return this;
    }

    /** Addresses this header to the sender of a PUT or GET, and echoes the request's handle. */
    public LNetHeader answering(O2ibMessage request) {
        return to(request.originNid(), request.originPid()).handle(request.handleOwner(), request.handleObject());
    }

    public LNetHeader put(int portal, long bits, int offset, long userData, int length) {
        return set(PUT, length, bits, userData, pair(portal, offset));
    }

    public LNetHeader get(int portal, long bits, int offset, int sinkLength) {
        return set(GET, 0, bits, pair(portal, offset), sinkLength);
    }

    public LNetHeader ack(long bits, int accepted) {
        return set(ACK, 0, bits, accepted, 0);
    }

    public LNetHeader reply(int length) {
        return set(REPLY, length, 0, 0, 0);
    }

    public int payloadLength() {
        return payloadLength;
    }

    public void copyFrom(LNetHeader other) {
        to(other.destinationNid, other.destinationPid).handle(other.handleOwner, other.handleObject);
        set(other.kind, other.payloadLength, other.matchBits, other.firstWord, other.secondWord);
    }

    void writeTo(byte[] message, long sourceNid) {
        LittleEndianBytes.setLong(message, DESTINATION_NID, destinationNid);
        LittleEndianBytes.setLong(message, SOURCE_NID, sourceNid);
        LittleEndianBytes.setLong(message, DESTINATION_PID, pair(destinationPid, LUSTRE_PID));
        LittleEndianBytes.setLong(message, KIND, pair(kind, payloadLength));
        LittleEndianBytes.setLong(message, HANDLE, handleOwner);
        LittleEndianBytes.setLong(message, HANDLE + 8, handleObject);
        LittleEndianBytes.setLong(message, MATCH_BITS, matchBits);
        LittleEndianBytes.setLong(message, FIRST_WORD, firstWord);
        LittleEndianBytes.setLong(message, SECOND_WORD, secondWord);
    }

    private LNetHeader set(int newKind, int length, long bits, long first, long second) {
        kind = newKind;
        payloadLength = length;
        matchBits = bits;
        firstWord = first;
        secondWord = second;
        return this;
    }

    private static long pair(int first, int second) {
        return (long) second << Integer.SIZE | Integer.toUnsignedLong(first);
    }
}
