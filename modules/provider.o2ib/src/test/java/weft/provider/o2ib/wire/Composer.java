package weft.provider.o2ib.wire;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.ToIntFunction;

/** Builds single messages with the production encoder. */
public record Composer(ConnectionParams terms, ByteOrder order, boolean checksums) {
    public Composer(ConnectionParams terms) {
        this(terms, ByteOrder.LITTLE_ENDIAN, false);
    }

    /** A PUT on portal 40 with the match bits 0x42 and the user data 7. */
    public LNetHeader put(int length) {
        return new LNetHeader().to(terms.peerNid(), LNetHeader.LUSTRE_PID).put(40, 0x42, 0, 7, length);
    }

    public LNetHeader get(int length) {
        return put(0).handle(1, 2).get(40, 0x42, 0, length);
    }

    public byte[] noop(int credits) {
        return compose(MessageType.NOOP, credits, _ -> O2ibWire.BODY);
    }

    public byte[] immediate(int credits) {
        return immediate(credits, put(4), new byte[] {'w', 'e', 'f', 't'});
    }

    public byte[] immediate(int credits, LNetHeader envelope, byte[] payload) {
        return compose(MessageType.IMMEDIATE, credits, it -> it.immediate(envelope, MemorySegment.ofArray(payload), 0));
    }

    public byte[] putRequest(LNetHeader envelope, long cookie) {
        return compose(MessageType.PUT_REQ, 0, it -> it.putRequest(envelope, cookie));
    }

    public byte[] getRequest(int length, long cookie, RdmaDescriptor sink) {
        return compose(MessageType.GET_REQ, 0, it -> it.getRequest(get(length), cookie, sink));
    }

    public byte[] putAck(long requestCookie, long sinkCookie, RdmaDescriptor sink) {
        return compose(MessageType.PUT_ACK, 0, it -> it.putAck(requestCookie, sinkCookie, sink));
    }

    public byte[] completion(MessageType type, long cookie, int status) {
        return compose(type, 0, it -> it.completion(cookie, status));
    }

    /** Fragments of these lengths, 128 KiB apart from 0x10000 on, under the key 0xabcd. */
    public static RdmaDescriptor sink(int... lengths) {
        RdmaDescriptor sink = new RdmaDescriptor().reset(0xabcd);
        for (int i = 0; i < lengths.length; i++) {
            sink.add(0x10000L + 0x20000L * i, lengths[i]);
        }
        return sink;
    }

    public static O2ibMessage view(byte[] bytes) {
        O2ibMessage message = new O2ibMessage(0, MemorySegment.ofArray(bytes), 0);
        try {
            message.parse(bytes.length);
        } catch (ProtocolException e) {
            throw new UncheckedIOException(e);
        }
        return message;
    }

    /** A copy with another little-endian number at an offset. */
    public static byte[] patched(byte[] message, int offset, int value) {
        return ByteBuffer.wrap(message.clone())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(offset, value)
                .array();
    }

    private byte[] compose(MessageType type, int credits, ToIntFunction<MessageEncoder> body) {
        byte[] bytes = new byte[O2ibWire.LARGEST_MESSAGE];
        MessageEncoder encoder = new MessageEncoder(bytes, terms, order, checksums);
        int length = body.applyAsInt(encoder);
        encoder.seal(type, credits, length);
        return Arrays.copyOf(bytes, length);
    }
}
