package weft.provider.o2ib.wire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import weft.device.BufferAccess;

/** Builds one connection's messages, one at a time, on a template of their header. */
public final class MessageEncoder {
    /** The message that was built last. */
    public final MemorySegment segment;

    private final byte[] message;
    private final ConnectionParams params;
    private final boolean bigEndian;
    private final boolean checksums;
    private final long magicAndVersion;

    public MessageEncoder(byte[] message, ConnectionParams params, ByteOrder order, boolean checksums) {
        this.message = message;
        this.segment = MemorySegment.ofArray(message);
        this.params = params;
        this.bigEndian = order.equals(ByteOrder.BIG_ENDIAN);
        this.checksums = checksums;
        long version = bigEndian ? params.version() << Byte.SIZE : params.version();
        this.magicAndVersion = version << Integer.SIZE | Integer.toUnsignedLong(ordered(O2ibWire.MAGIC));
        putLong(O2ibWire.SOURCE_NID, params.nid());
        putLong(O2ibWire.SOURCE_STAMP, params.stamp());
        putLong(O2ibWire.DESTINATION_NID, params.peerNid());
        putLong(O2ibWire.DESTINATION_STAMP, params.peerStamp());
    }

    /** Completes the header. Call this after writing the body, which the checksum covers. */
    public void seal(MessageType type, int credits, int length) {
        long typeAndCredits =
                (long) type.code << (O2ibWire.TYPE * Byte.SIZE) | (long) credits << (O2ibWire.CREDITS * Byte.SIZE);
        LittleEndianBytes.setLong(message, 0, magicAndVersion | typeAndCredits);
        LittleEndianBytes.setLong(message, O2ibWire.LENGTH, Integer.toUnsignedLong(ordered(length)));
        if (checksums) {
            putInt(O2ibWire.CHECKSUM, O2ibWire.checksum(segment, 0, length));
        }
    }

    // Each of the following writes a body, and returns the length of its message.

    public int noop(int notice) {
        putInt(O2ibWire.BODY, notice);
        return O2ibWire.BODY + Integer.BYTES;
    }

    public int immediate(LNetHeader header, MemorySegment payload, long offset) {
        int length = header.payloadLength();
        BufferAccess.fromBuffer(payload, offset, message, O2ibWire.PAYLOAD, length);
        header.writeTo(message, params.nid());
        return O2ibWire.PAYLOAD + length;
    }

    public int putRequest(LNetHeader header, long cookie) {
        header.writeTo(message, params.nid());
        LittleEndianBytes.setLong(message, O2ibWire.REQUEST_COOKIE, cookie);
        return MessageType.PUT_REQ.leastLength;
    }

    public int getRequest(LNetHeader header, long cookie, RdmaDescriptor sink) {
        return putRequest(header, cookie) + descriptor(O2ibWire.GET_DESCRIPTOR, sink);
    }

    public int putAck(long requestCookie, long sinkCookie, RdmaDescriptor sink) {
        LittleEndianBytes.setLong(message, O2ibWire.REPLY_COOKIE, requestCookie);
        LittleEndianBytes.setLong(message, O2ibWire.SINK_COOKIE, sinkCookie);
        return O2ibWire.PUT_DESCRIPTOR + descriptor(O2ibWire.PUT_DESCRIPTOR, sink);
    }

    /** A PUT_NAK, PUT_DONE or GET_DONE. */
    public int completion(long cookie, int status) {
        LittleEndianBytes.setLong(message, O2ibWire.REPLY_COOKIE, cookie);
        putInt(O2ibWire.STATUS, status);
        return O2ibWire.STATUS + Integer.BYTES;
    }

    private int descriptor(int at, RdmaDescriptor sink) {
        putInt(at, sink.key());
        putInt(at + 4, sink.count());
        for (int i = 0; i < sink.count(); i++) {
            int fragment = at + O2ibWire.DESCRIPTOR_BYTES + i * O2ibWire.FRAGMENT_BYTES;
            putInt(fragment, sink.length(i));
            putLong(fragment + 4, sink.address(i));
        }
        return O2ibWire.DESCRIPTOR_BYTES + sink.count() * O2ibWire.FRAGMENT_BYTES;
    }

    private void putInt(int at, int value) {
        LittleEndianBytes.setInt(message, at, ordered(value));
    }

    private void putLong(int at, long value) {
        LittleEndianBytes.setLong(message, at, bigEndian ? Long.reverseBytes(value) : value);
    }

    private int ordered(int value) {
        return bigEndian ? Integer.reverseBytes(value) : value;
    }
}
