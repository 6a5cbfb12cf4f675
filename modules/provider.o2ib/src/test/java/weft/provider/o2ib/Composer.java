package weft.provider.o2ib;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.ToIntFunction;

/** Builds single messages with the production encoder. */
record Composer(Terms terms, ByteOrder order, boolean checksums) {
    Composer(Terms terms) {
        this(terms, ByteOrder.LITTLE_ENDIAN, false);
    }

    /** A PUT on portal 40 with the match bits 0x42 and the user data 7. */
    Envelope put(int length) {
        return new Envelope().to(terms.peerNid(), Envelope.LUSTRE_PID).put(40, 0x42, 0, 7, length);
    }

    Envelope get(int length) {
        return put(0).handle(1, 2).get(40, 0x42, 0, length);
    }

    byte[] noop(int credits) {
        return compose(MessageType.NOOP, credits, _ -> Wire.BODY);
    }

    byte[] immediate(int credits) {
        return immediate(credits, put(4), new byte[] {'w', 'e', 'f', 't'});
    }

    byte[] immediate(int credits, Envelope envelope, byte[] payload) {
        return compose(MessageType.IMMEDIATE, credits, it -> it.immediate(envelope, MemorySegment.ofArray(payload), 0));
    }

    byte[] putRequest(Envelope envelope, long cookie) {
        return compose(MessageType.PUT_REQ, 0, it -> it.putRequest(envelope, cookie));
    }

    byte[] getRequest(int length, long cookie, Descriptor sink) {
        return compose(MessageType.GET_REQ, 0, it -> it.getRequest(get(length), cookie, sink));
    }

    byte[] putAck(long requestCookie, long sinkCookie, Descriptor sink) {
        return compose(MessageType.PUT_ACK, 0, it -> it.putAck(requestCookie, sinkCookie, sink));
    }

    byte[] completion(MessageType type, long cookie, int status) {
        return compose(type, 0, it -> it.completion(cookie, status));
    }

    /** Fragments of these lengths, 128 KiB apart from 0x10000 on, under the key 0xabcd. */
    static Descriptor sink(int... lengths) {
        Descriptor sink = new Descriptor().reset(0xabcd);
        for (int i = 0; i < lengths.length; i++) {
            sink.add(0x10000L + 0x20000L * i, lengths[i]);
        }
        return sink;
    }

    static Message view(byte[] bytes) {
        Message message = new Message(0, MemorySegment.ofArray(bytes), 0);
        try {
            message.parse(bytes.length);
        } catch (ProtocolException e) {
            throw new UncheckedIOException(e);
        }
        return message;
    }

    /** A copy with another little-endian number at an offset. */
    static byte[] patched(byte[] message, int offset, int value) {
        return ByteBuffer.wrap(message.clone())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(offset, value)
                .array();
    }

    private byte[] compose(MessageType type, int credits, ToIntFunction<Encoder> body) {
        byte[] bytes = new byte[Wire.LARGEST_MESSAGE];
        Encoder encoder = new Encoder(bytes, terms, order, checksums);
        int length = body.applyAsInt(encoder);
        encoder.seal(type, credits, length);
        return Arrays.copyOf(bytes, length);
    }
}
