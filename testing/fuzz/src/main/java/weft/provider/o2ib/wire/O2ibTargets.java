package weft.provider.o2ib.wire;

import static weft.fuzz.Oracles.require;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.fuzz.FuzzTarget;

/** o2iblnd's connection parameters, rejections and messages, and LNet's ping. */
public final class O2ibTargets {
    private static final long NID = Nid.of(0, InetAddress.ofLiteral("10.0.0.1"));
    private static final ConnectionParams TERMS =
            new ConnectionParams(O2ibWire.VERSION_2, 8, O2ibWire.MOST_FRAGMENTS, NID, 11, NID + 1, 22);
    private static final ConnectionParams OLD =
            new ConnectionParams(O2ibWire.VERSION_1, 8, O2ibWire.VERSION_1_FRAGMENTS, NID, 11, NID + 1, 0);

    private O2ibTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        return Stream.of(
                        FuzzTarget.codec(
                                "o2ib.greeting",
                                O2ibTargets::readGreeting,
                                it -> it.encode(
                                        orderFor(it.params().version()),
                                        it.params().isVersion1()),
                                List.of(
                                        new ConnectMessage(MessageType.CONNREQ, TERMS),
                                        new ConnectMessage(MessageType.CONNACK, OLD))),
                        FuzzTarget.codec(
                                "o2ib.rejection",
                                RejectMessage::decode,
                                it -> it.encode(orderFor(it.version())),
                                List.of(
                                        new RejectMessage(
                                                O2ibWire.VERSION_2, RejectMessage.Cause.QUEUE_SIZE, 11, 8, 256),
                                        new RejectMessage(O2ibWire.VERSION_1, RejectMessage.Cause.FATAL, 0, 0, 0))),
                        FuzzTarget.decoder("o2ib.message", O2ibTargets::messages, O2ibTargets::readMessage),
                        FuzzTarget.decoder(
                                "o2ib.ping",
                                () -> List.of(
                                        PingInfo.reply(NID, ByteOrder.BIG_ENDIAN),
                                        PingInfo.reply(NID, ByteOrder.LITTLE_ENDIAN)),
                                O2ibTargets::readPing))
                .map(target -> target.refusingWith(ProtocolException.class))
                .toList();
    }

    /** So that the examples come in both. */
    private static ByteOrder orderFor(int version) {
        return version == O2ibWire.VERSION_1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }

    private static @Nullable ConnectMessage readGreeting(byte[] input) throws ProtocolException {
        ConnectMessage greeting = ConnectMessage.decode(input);
        return greeting.type() == MessageType.CONNREQ || greeting.type() == MessageType.CONNACK ? greeting : null;
    }

    private static List<byte[]> messages() {
        List<byte[]> seeds = new ArrayList<>();
        LNetHeader put = new LNetHeader().to(NID + 1, LNetHeader.LUSTRE_PID).put(40, 1, 0, 9, 9);
        LNetHeader get = new LNetHeader().to(NID + 1, LNetHeader.LUSTRE_PID).get(40, 1, 0, 5000);
        RdmaDescriptor sink = new RdmaDescriptor().reset(7).add(4096, 3000).add(65_536, 2000);
        for (ByteOrder order : List.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)) {
            for (MessageType type : MessageType.values()) {
                byte[] bytes = new byte[O2ibWire.LARGEST_MESSAGE];
                MessageEncoder encoder = new MessageEncoder(bytes, TERMS, order, type == MessageType.NOOP);
                int length = switch (type) {
                    case IMMEDIATE -> encoder.immediate(put, MemorySegment.ofArray(new byte[9]), 0);
                    case PUT_REQ -> encoder.putRequest(put, 1);
                    case GET_REQ -> encoder.getRequest(get, 2, sink);
                    case PUT_ACK -> encoder.putAck(1, 3, sink);
                    case PUT_NAK, PUT_DONE, GET_DONE -> encoder.completion(3, 0);
                    case NOOP, CONNREQ, CONNACK -> type.leastLength;
                };
                encoder.seal(type, 1, length);
                seeds.add(Arrays.copyOf(bytes, length));
            }
        }
        return seeds;
    }

    /** The buffer ends where the message does, so that reading any further throws. */
    private static boolean readMessage(byte[] input) throws ProtocolException {
        O2ibMessage message = new O2ibMessage(0, MemorySegment.ofArray(input), 0);
        MessageType type = message.parse(input.length);
        message.checkAddress(TERMS.mirrored());
        if (type == MessageType.IMMEDIATE || type == MessageType.PUT_REQ || type == MessageType.GET_REQ) {
            message.checkLNetHeader(type);
            int length = message.payloadLength();
            require(length >= 0 && length <= O2ibWire.LARGEST_PAYLOAD, "a payload within LNet's limit", length);
            if (type == MessageType.IMMEDIATE) {
                message.copyPayload(MemorySegment.ofArray(new byte[length]), 0, length);
            }
        }
        if (type == MessageType.PUT_ACK || type == MessageType.GET_REQ) {
            int total = message.checkDescriptor(TERMS.fragments(), O2ibWire.LARGEST_PAYLOAD);
            RdmaDescriptor sink = new RdmaDescriptor();
            message.readDescriptor(sink);
            long sum = IntStream.range(0, sink.count())
                    .mapToLong(i -> Math.abs((long) sink.length(i)))
                    .sum();
            require(sum == total && total <= O2ibWire.LARGEST_PAYLOAD, "fragments of " + total + " bytes", sum);
        }
        return true;
    }

    private static boolean readPing(byte[] input) throws ProtocolException {
        List<String> nids = PingInfo.interfaces(input, input.length);
        require(nids.size() * 16 < input.length, "no more interfaces than were sent", nids);
        return true;
    }
}
