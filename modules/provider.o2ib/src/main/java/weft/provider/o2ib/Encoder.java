package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import weft.device.BufferAccess;

/** Builds one connection's messages, one at a time, on a template of their header. */
final class Encoder {
    /** The message that was built last. */
    final MemorySegment segment;

    private final byte[] message;
    private final Terms terms;
    private final boolean bigEndian;
    private final boolean checksums;
    private final long magicAndVersion;

    Encoder(byte[] message, Terms terms, ByteOrder order, boolean checksums) {
        this.message = message;
        this.segment = MemorySegment.ofArray(message);
        this.terms = terms;
        this.bigEndian = order.equals(ByteOrder.BIG_ENDIAN);
        this.checksums = checksums;
        long version = bigEndian ? terms.version() << Byte.SIZE : terms.version();
        this.magicAndVersion = version << Integer.SIZE | Integer.toUnsignedLong(ordered(Wire.MAGIC));
        putLong(Wire.SOURCE_NID, terms.nid());
        putLong(Wire.SOURCE_STAMP, terms.stamp());
        putLong(Wire.DESTINATION_NID, terms.peerNid());
        putLong(Wire.DESTINATION_STAMP, terms.peerStamp());
    }

    /** Writes the rest of the header, once the body is there. */
    void seal(MessageType type, int credits, int length) {
        long typeAndCredits =
                (long) type.code << (Wire.TYPE * Byte.SIZE) | (long) credits << (Wire.CREDITS * Byte.SIZE);
        Bytes.setLong(message, 0, magicAndVersion | typeAndCredits);
        Bytes.setLong(message, Wire.LENGTH, Integer.toUnsignedLong(ordered(length)));
        if (checksums) {
            putInt(Wire.CHECKSUM, Wire.checksum(segment, 0, length));
        }
    }

    // Each of the following writes a body, and returns the length of its message.

    int closingNoop() {
        putInt(Wire.BODY, Wire.CLOSING);
        return Wire.BODY + Integer.BYTES;
    }

    int immediate(Envelope envelope, MemorySegment payload, long offset) {
        int length = envelope.payloadLength();
        BufferAccess.fromBuffer(payload, offset, message, Wire.PAYLOAD, length);
        envelope.writeTo(message, terms.nid());
        return Wire.PAYLOAD + length;
    }

    int putRequest(Envelope envelope, long cookie) {
        envelope.writeTo(message, terms.nid());
        Bytes.setLong(message, Wire.REQUEST_COOKIE, cookie);
        return MessageType.PUT_REQ.leastLength;
    }

    int getRequest(Envelope envelope, long cookie, Descriptor sink) {
        return putRequest(envelope, cookie) + descriptor(Wire.GET_DESCRIPTOR, sink);
    }

    int putAck(long requestCookie, long sinkCookie, Descriptor sink) {
        Bytes.setLong(message, Wire.REPLY_COOKIE, requestCookie);
        Bytes.setLong(message, Wire.SINK_COOKIE, sinkCookie);
        return Wire.PUT_DESCRIPTOR + descriptor(Wire.PUT_DESCRIPTOR, sink);
    }

    /** A PUT_NAK, PUT_DONE or GET_DONE. */
    int completion(long cookie, int status) {
        Bytes.setLong(message, Wire.REPLY_COOKIE, cookie);
        putInt(Wire.STATUS, status);
        return Wire.STATUS + Integer.BYTES;
    }

    private int descriptor(int at, Descriptor sink) {
        putInt(at, sink.key());
        putInt(at + 4, sink.count());
        for (int i = 0; i < sink.count(); i++) {
            int fragment = at + Wire.DESCRIPTOR_BYTES + i * Wire.FRAGMENT_BYTES;
            putInt(fragment, sink.length(i));
            putLong(fragment + 4, sink.address(i));
        }
        return Wire.DESCRIPTOR_BYTES + sink.count() * Wire.FRAGMENT_BYTES;
    }

    private void putInt(int at, int value) {
        Bytes.setInt(message, at, ordered(value));
    }

    private void putLong(int at, long value) {
        Bytes.setLong(message, at, bigEndian ? Long.reverseBytes(value) : value);
    }

    private int ordered(int value) {
        return bigEndian ? Integer.reverseBytes(value) : value;
    }
}
