package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/** Writes one connection's messages into its send buffers. */
final class Encoder {
    private final MemorySegment memory;
    private final Terms terms;
    private final boolean bigEndian;
    private final boolean checksums;
    private final long magicAndVersion;

    Encoder(MemorySegment memory, Terms terms, ByteOrder order, boolean checksums) {
        this.memory = memory;
        this.terms = terms;
        this.bigEndian = order.equals(ByteOrder.BIG_ENDIAN);
        this.checksums = checksums;
        long version = bigEndian ? terms.version() << Byte.SIZE : terms.version();
        this.magicAndVersion = version << Integer.SIZE | Integer.toUnsignedLong(ordered(Wire.MAGIC));
    }

    /** Writes the part of the header that is the same in every message. It lasts for as long as the buffer. */
    void address(long at) {
        putLong(at + Wire.SOURCE_NID, terms.nid());
        putLong(at + Wire.SOURCE_STAMP, terms.stamp());
        putLong(at + Wire.DESTINATION_NID, terms.peerNid());
        putLong(at + Wire.DESTINATION_STAMP, terms.peerStamp());
    }

    /** Writes the rest of the header, once the body is there. */
    void seal(long at, MessageType type, int credits, int length) {
        long typeAndCredits =
                (long) type.code << (Wire.TYPE * Byte.SIZE) | (long) credits << (Wire.CREDITS * Byte.SIZE);
        memory.set(Wire.LONG, at, magicAndVersion | typeAndCredits);
        memory.set(Wire.LONG, at + Wire.LENGTH, Integer.toUnsignedLong(ordered(length)));
        if (checksums) {
            putInt(at + Wire.CHECKSUM, Wire.checksum(memory, at, length));
        }
    }

    // Each of the following writes a body, and returns the length of its message.

    int immediate(long at, Envelope envelope, MemorySegment payload, long offset) {
        int length = envelope.payloadLength();
        MemorySegment.copy(payload, offset, memory, at + Wire.PAYLOAD, length);
        envelope.writeTo(memory, at, terms.nid());
        return Wire.PAYLOAD + length;
    }

    int putRequest(long at, Envelope envelope, long cookie) {
        envelope.writeTo(memory, at, terms.nid());
        memory.set(Wire.LONG, at + Wire.REQUEST_COOKIE, cookie);
        return MessageType.PUT_REQ.leastLength;
    }

    int getRequest(long at, Envelope envelope, long cookie, Descriptor sink) {
        return putRequest(at, envelope, cookie) + descriptor(at + Wire.GET_DESCRIPTOR, sink);
    }

    int putAck(long at, long requestCookie, long sinkCookie, Descriptor sink) {
        memory.set(Wire.LONG, at + Wire.REPLY_COOKIE, requestCookie);
        memory.set(Wire.LONG, at + Wire.SINK_COOKIE, sinkCookie);
        return Wire.PUT_DESCRIPTOR + descriptor(at + Wire.PUT_DESCRIPTOR, sink);
    }

    /** A PUT_NAK, PUT_DONE or GET_DONE. */
    int completion(long at, long cookie, int status) {
        memory.set(Wire.LONG, at + Wire.REPLY_COOKIE, cookie);
        putInt(at + Wire.STATUS, status);
        return Wire.STATUS + Integer.BYTES;
    }

    private int descriptor(long at, Descriptor sink) {
        putInt(at, sink.key());
        putInt(at + 4, sink.count());
        for (int i = 0; i < sink.count(); i++) {
            long fragment = at + Wire.DESCRIPTOR_BYTES + (long) i * Wire.FRAGMENT_BYTES;
            putInt(fragment, sink.length(i));
            putLong(fragment + 4, sink.address(i));
        }
        return Wire.DESCRIPTOR_BYTES + sink.count() * Wire.FRAGMENT_BYTES;
    }

    private void putInt(long at, int value) {
        memory.set(Wire.INT, at, ordered(value));
    }

    private void putLong(long at, long value) {
        memory.set(Wire.LONG, at, bigEndian ? Long.reverseBytes(value) : value);
    }

    private int ordered(int value) {
        return bigEndian ? Integer.reverseBytes(value) : value;
    }
}
