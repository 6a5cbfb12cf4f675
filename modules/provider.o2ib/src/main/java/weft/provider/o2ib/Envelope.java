package weft.provider.o2ib;

/** An LNet header to be sent. It is little-endian whatever the sender's order. Reusable. */
final class Envelope {
    static final int BYTES = 72;

    static final int ACK = 0;
    static final int PUT = 1;
    static final int GET = 2;
    static final int REPLY = 3;

    static final int LUSTRE_PID = 12345;
    /** Both halves of the handle of a PUT that wants no ACK. */
    static final long NO_HANDLE = -1;

    static final int DESTINATION_NID = Wire.BODY;
    static final int SOURCE_NID = Wire.BODY + 8;
    static final int DESTINATION_PID = Wire.BODY + 16;
    static final int SOURCE_PID = Wire.BODY + 20;
    static final int KIND = Wire.BODY + 24;
    static final int PAYLOAD_LENGTH = Wire.BODY + 28;
    static final int HANDLE = Wire.BODY + 32;
    static final int MATCH_BITS = Wire.BODY + 48;
    // What these two words hold depends on the kind.
    static final int FIRST_WORD = Wire.BODY + 56;
    static final int SECOND_WORD = Wire.BODY + 64;

    private long destinationNid;
    private int destinationPid;
    private long handleOwner = NO_HANDLE;
    private long handleObject = NO_HANDLE;
    private int kind;
    private int payloadLength;
    private long matchBits;
    private long firstWord;
    private long secondWord;

    Envelope to(long nid, int pid) {
        destinationNid = nid;
        destinationPid = pid;
        return this;
    }

    /** Sets the handle that an answer will echo, or that this answer echoes. */
    Envelope handle(long owner, long object) {
        handleOwner = owner;
        handleObject = object;
        return this;
    }

    /** Addresses it to the sender of a PUT or GET, with that one's handle. */
    Envelope answering(Message request) {
        return to(request.originNid(), request.originPid()).handle(request.handleOwner(), request.handleObject());
    }

    Envelope put(int portal, long bits, int offset, long userData, int length) {
        return set(PUT, length, bits, userData, pair(portal, offset));
    }

    Envelope get(int portal, long bits, int offset, int sinkLength) {
        return set(GET, 0, bits, pair(portal, offset), sinkLength);
    }

    Envelope ack(long bits, int accepted) {
        return set(ACK, 0, bits, accepted, 0);
    }

    Envelope reply(int length) {
        return set(REPLY, length, 0, 0, 0);
    }

    int payloadLength() {
        return payloadLength;
    }

    void copyFrom(Envelope other) {
        to(other.destinationNid, other.destinationPid).handle(other.handleOwner, other.handleObject);
        set(other.kind, other.payloadLength, other.matchBits, other.firstWord, other.secondWord);
    }

    void writeTo(byte[] message, long sourceNid) {
        Bytes.setLong(message, DESTINATION_NID, destinationNid);
        Bytes.setLong(message, SOURCE_NID, sourceNid);
        Bytes.setLong(message, DESTINATION_PID, pair(destinationPid, LUSTRE_PID));
        Bytes.setLong(message, KIND, pair(kind, payloadLength));
        Bytes.setLong(message, HANDLE, handleOwner);
        Bytes.setLong(message, HANDLE + 8, handleObject);
        Bytes.setLong(message, MATCH_BITS, matchBits);
        Bytes.setLong(message, FIRST_WORD, firstWord);
        Bytes.setLong(message, SECOND_WORD, secondWord);
    }

    private Envelope set(int newKind, int length, long bits, long first, long second) {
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
