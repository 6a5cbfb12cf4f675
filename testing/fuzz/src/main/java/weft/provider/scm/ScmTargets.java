package weft.provider.scm;

import static weft.fuzz.Oracles.require;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;
import weft.fuzz.FuzzTarget;

/** scm's requests, replies and rejections. */
public final class ScmTargets {
    private static final InetSocketAddress LOCAL = new InetSocketAddress(InetAddress.ofLiteral("10.0.0.1"), 7471);

    private ScmTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        QueuePairAddress pair = new QueuePairAddress(1, 2, 3, 4);
        List<EndpointInfo> offers = List.of(
                new EndpointInfo(
                        EndpointKind.STREAM, "shm", new QueuePairAddress(5, 6, 3, 4), pair, 4096, 16, 0, new byte[] {1
                        }),
                new EndpointInfo(EndpointKind.DATAGRAM, "tcp", pair, pair, 1024, 0, 7471, new byte[ScmWire.MOST_DATA]),
                new EndpointInfo(EndpointKind.MESSAGE, null, pair, pair, 2048, 4, 0, new byte[0]));
        ByteBuffer request = ScmWire.encode(ScmWire.REQUEST, offers.getFirst(), LOCAL);
        return Stream.of(
                        offer("scm.request", ScmWire.REQUEST, offers),
                        offer("scm.reply", ScmWire.REPLY, offers),
                        FuzzTarget.codec(
                                "scm.rejection",
                                ScmTargets::readRejection,
                                data -> ScmWire.rejection(request, ScmWire.REJECTED_BY_MANAGER, data)
                                        .array(),
                                List.of(new byte[] {RejectReason.NO_DEVICE.code}, new byte[0])))
                .map(target -> target.refusingWith(ProtocolException.class))
                .toList();
    }

    private static FuzzTarget offer(String name, int op, List<EndpointInfo> examples) {
        return FuzzTarget.codec(
                name,
                input -> readOffer(input, op),
                offer -> ScmWire.encode(op, offer, LOCAL).array(),
                examples);
    }

    /** Checks the message at each byte, as if it came in the smallest pieces. Returns null if it is not whole. */
    private static @Nullable ByteBuffer gather(byte[] input, boolean request) throws ProtocolException {
        ByteBuffer message = ByteBuffer.allocate(ScmWire.HEADER + ScmWire.MOST_DATA);
        for (byte next : input) {
            if (ScmWire.check(message.put(next), message.position(), request) == message.position()) {
                return message;
            }
        }
        return null;
    }

    private static @Nullable EndpointInfo readOffer(byte[] input, int op) throws ProtocolException {
        ByteBuffer message = gather(input, op == ScmWire.REQUEST);
        EndpointInfo offer = message == null || ScmWire.op(message) != op ? null : ScmWire.decode(message);
        // A name that is not ASCII matches no device, and has no encoding.
        return offer == null || String.valueOf(offer.device()).chars().anyMatch(c -> c > 127) ? null : offer;
    }

    private static byte @Nullable [] readRejection(byte[] input) throws ProtocolException {
        ByteBuffer message = gather(input, false);
        if (message == null || ScmWire.op(message) == ScmWire.REPLY) {
            return null;
        }
        byte[] data = ScmWire.privateData(message);
        require(RejectReason.decode(data).getMessage() != null, "a reason", "none");
        return data;
    }
}
