package weft.provider.rsocket;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.Limits;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.fabric.EndpointKind;
import weft.fuzz.FuzzTarget;
import weft.provider.rsocket.stream.StreamSizes;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.DatagramHeaders;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketGreeting;

/** rsocket's private data, the headers of its datagrams, and librdmacm's files. */
public final class RsocketTargets {
    private static final InetAddress V4 = InetAddress.ofLiteral("10.0.0.1");
    private static final InetAddress V6 = InetAddress.ofLiteral("fd00::1");
    private static final Limits LIMITS = new Limits(1024, 64, 1 << 30, 4096, 16, 56, 196, true, true, false);
    private static final List<String> FILES = List.of(
            "mem_default",
            "wmem_default",
            "sqsize_default",
            "rqsize_default",
            "inline_default",
            "iomap_size",
            "polling_time");

    private RsocketTargets() {}

    private record OnUdp(DatagramHeaders.Udp header, DatagramHeaders.@Nullable Advertisement card) {}

    private record OnPair(InetAddress sender, int port) {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        RemoteSpan span = new RemoteSpan(4096, 7, 1000);
        RsocketGreeting greeting = new RsocketGreeting(EndpointKind.MESSAGE, new byte[] {1, 2});
        RsocketGreeting plain = new RsocketGreeting(EndpointKind.STREAM, new byte[0]);
        var card = new DatagramHeaders.Advertisement(true, "shm", new QueuePairAddress(1, 2, 3, 9), 4096, V6);
        return List.of(
                FuzzTarget.codec(
                                "rsocket.connection-data",
                                ConnectionData::decode,
                                ConnectionData::encode,
                                List.of(
                                        new ConnectionData(ByteOrder.BIG_ENDIAN, 16, 512, span, span, greeting),
                                        new ConnectionData(ByteOrder.LITTLE_ENDIAN, 384, 0, span, span, plain)))
                        .refusingWith(ProtocolException.class),
                FuzzTarget.codec(
                        "rsocket.udp-header",
                        RsocketTargets::readUdp,
                        RsocketTargets::writeUdp,
                        List.of(
                                new OnUdp(new DatagramHeaders.Udp(DatagramHeaders.DATA, 5), null),
                                new OnUdp(new DatagramHeaders.Udp(DatagramHeaders.REPLY, 9), card))),
                FuzzTarget.codec(
                        "rsocket.pair-header",
                        RsocketTargets::readPair,
                        header -> DatagramHeaders.forPair(header.sender, header.port)
                                .toArray(JAVA_BYTE),
                        List.of(new OnPair(V4, 7471), new OnPair(V6, 65_535))),
                FuzzTarget.decoder(
                        "rsocket.files",
                        FuzzTarget.texts("0 131072\n", "3\uFEFF384 # deep\r\n", "5 1k"),
                        RsocketTargets::readFile));
    }

    private static @Nullable OnUdp readUdp(byte[] input) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(input);
        DatagramHeaders.Udp header = DatagramHeaders.readUdp(in);
        if (header == null) {
            return null;
        }
        DatagramHeaders.Advertisement card = DatagramHeaders.Advertisement.read(in, header.number());
        // A name that is not ASCII matches no device, and has no encoding.
        return new OnUdp(header, card != null && card.device().chars().allMatch(c -> c < 128) ? card : null);
    }

    private static byte[] writeUdp(OnUdp datagram) {
        ByteBuffer out = ByteBuffer.allocate(DatagramHeaders.LONGEST);
        DatagramHeaders.writeUdp(out, datagram.header, datagram.card == null ? V4 : V6);
        if (datagram.card != null) {
            datagram.card.writeTo(out);
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    private static @Nullable OnPair readPair(byte[] input) throws IOException {
        MemorySegment memory = MemorySegment.ofArray(input);
        int length = DatagramHeaders.pairLength(memory, 0, input.length);
        if (length == 0) {
            return null;
        }
        ByteBuffer sender = ByteBuffer.allocate(16)
                .putLong(DatagramHeaders.senderHigh(memory, 0, length))
                .putLong(DatagramHeaders.senderLow(memory, 0, length));
        return new OnPair(InetAddress.getByAddress(sender.array()), DatagramHeaders.senderPort(memory, 0));
    }

    /** The first byte picks a file, and the rest is its content. No content is an error, and every one must be usable. */
    private static boolean readFile(byte[] input) throws IOException {
        if (input.length == 0) {
            return false;
        }
        Path etc = Path.of(System.getProperty("java.io.tmpdir"), "etc");
        String name = FILES.get(Math.floorMod(input[0] - '0', FILES.size()));
        Path file = Files.createDirectories(etc.resolve("rdma/rsocket")).resolve(name);
        Files.write(file, Arrays.copyOfRange(input, 1, input.length));
        try {
            Settings settings = Settings.of(Map.of("config_dir", etc.toString()));
            StreamSizes sizes = RsocketSettings.sizes(settings, LIMITS, false);
            require(sizes.ring() >= 2 && sizes.ring() % 2 == 0 && sizes.sendBuffer() >= 4096, "usable buffers", sizes);
            require(sizes.credits() >= 16 && sizes.credits() <= sizes.receives(), "a receive for each credit", sizes);
            require(Math.max(sizes.receives(), sizes.sendQueue()) <= LIMITS.queueDepth(), "queues that fit", sizes);
            require(ConnectionData.expressibleIomapSize(sizes.iomap()) == sizes.iomap(), "a size for the wire", sizes);
            return RsocketSettings.ALL.stream()
                    .anyMatch(setting -> settings.describe(setting).origin().equals(file.toString()));
        } finally {
            Files.delete(file);
        }
    }
}
