package weft.sockets.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.spi.SelectorProvider;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.sockets.net.WeftServerSocketFactory;
import weft.sockets.route.Router;

/** A bare rsocket stream plays a socket that lies in its hand-overs, marks and calls. */
class BadPeerTest {
    private static final int PATIENCE_MILLIS = 30_000;
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS);
    private static final SocketGreeting CALL = new SocketGreeting(0, 0, 0, 1, true);

    private final SplittableRandom random = new SplittableRandom(1);
    private final Router router =
            new Router(SelectorProvider::provider, Map.of("sockets.reuse_time", "60s"), System.err::println);
    private final ServerSocket listener;
    private final Fabric fabric;

    BadPeerTest() throws IOException {
        listener = new WeftServerSocketFactory(router).createServerSocket(0, 0, InetAddress.ofLiteral("127.0.0.1"));
        listener.setSoTimeout(PATIENCE_MILLIS);
        fabric = Fabric.builder()
                .provider("rsocket")
                .device("shm")
                .set("rsocket.iomap_size", "1")
                .open();
    }

    @AfterEach
    void close() throws IOException {
        listener.close();
        fabric.close();
        router.depart(true);
    }

    @Test
    void aHandOverOfAnImpossibleRangeOrTooFewBytesIsNotTaken() throws IOException {
        Endpoint peer = connect();
        try (Socket socket = accept()) {
            assertThat(handOver(peer, 0, -1, new byte[0])).isFalse();
            assertThat(handOver(peer, -1, 4, bytes(4))).isFalse();
            assertThat(handOver(peer, Long.MAX_VALUE, 4, bytes(4))).isFalse();
            assertThat(handOver(peer, 0, Integer.MAX_VALUE, bytes(4))).isFalse();
            peer.stream().shutdownOutput();
            assertThat(socket.getInputStream().readAllBytes()).isEmpty();
        }
    }

    @Test
    void aHandOverJoinsTheStreamAtItsPositionOrResetsTheSocket() throws IOException {
        for (int round = 0; round < 24; round++) {
            byte[] output = bytes(16);
            int streamed = random.nextInt(output.length);
            int position = random.nextInt(output.length);
            byte[] rest = Arrays.copyOfRange(output, position, output.length);
            Endpoint peer = connect();
            try (Socket socket = accept()) {
                send(peer, Arrays.copyOf(output, streamed));
                assertThat(handOver(peer, position, rest.length, rest)).isTrue();
                peer.stream().shutdownOutput();
                if (position <= streamed) {
                    assertThat(socket.getInputStream().readAllBytes()).isEqualTo(output);
                } else {
                    assertThat(socket.getInputStream().readNBytes(streamed)).isEqualTo(Arrays.copyOf(output, streamed));
                    assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketException.class);
                }
            }
        }
    }

    @Test
    void aSecondHandOverDoesNotDisplaceTheFirst() throws IOException {
        byte[] first = bytes(8);
        Endpoint peer = connect();
        try (Socket socket = accept()) {
            assertThat(handOver(peer, 0, 8, first)).isTrue();
            assertThat(handOver(peer, 0, 8, bytes(8))).isTrue();
            peer.stream().shutdownOutput();
            assertThat(socket.getInputStream().readAllBytes()).isEqualTo(first);
        }
    }

    @Test
    void onlyAWholeMarkEndsTheInputEarly() throws IOException {
        for (long end : new long[] {Long.MIN_VALUE, -1, 0, 1, 5, 17, 18, 1L << 32, Long.MAX_VALUE}) {
            for (long damage : new long[] {0, 1L << random.nextInt(Long.SIZE)}) {
                byte[] output = bytes(16);
                Endpoint peer = connect();
                try (Socket socket = accept()) {
                    send(peer, new byte[1]); // After a round trip the region for marks is known.
                    assertThat(socket.getInputStream().read()).isZero();
                    socket.getOutputStream().write(1);
                    assertThat(receive(peer, 1)).containsExactly(1);
                    mark(peer, end, ~end ^ damage, random.nextLong());
                    send(peer, output);
                    peer.stream().shutdownOutput();
                    int count = damage == 0 && end >= 0 ? Math.clamp(end - 1, 0, output.length) : output.length;
                    assertThat(socket.getInputStream().readAllBytes()).isEqualTo(Arrays.copyOf(output, count));
                }
            }
        }
    }

    @Test
    void onlyAProperCloseAndCallBeginAnotherSocket() throws IOException {
        for (String signals : List.of("C", "SC", "", "S", "SSC", "CC", "CS", "xC")) {
            callAfter(signals, 0, 0, CALL.toBytes(), signals.equals("C") || signals.equals("SC"));
        }
        for (long excess : new long[] {-1, 1, Long.MIN_VALUE, 1L << 32}) {
            callAfter("C", excess, 0, CALL.toBytes(), false);
        }
        callAfter("C", 0, 1L << random.nextInt(Long.SIZE), CALL.toBytes(), false);
        for (int at = 0; at < SocketGreeting.BYTES; at++) {
            byte[] call = CALL.toBytes();
            call[at] ^= (byte) random.nextInt(1, 256);
            callAfter("C", 0, 0, call, at > 2); // Any value may follow the magic and the version.
        }
    }

    /** Ends a socket with a mark whose count and complement may be off, and then calls. */
    private void callAfter(String signals, long excess, long damage, byte[] call, boolean proper) throws IOException {
        Endpoint peer = connect();
        byte[] output = bytes(random.nextInt(1, 100));
        try (Socket first = accept()) {
            send(peer, output);
            assertThat(first.getInputStream().readNBytes(output.length)).isEqualTo(output);
        }
        assertThat(receive(peer, 1)).containsExactly(Marks.CLOSED);
        long end = output.length + excess;
        mark(peer, end, ~end ^ damage, 1);
        send(
                peer,
                ByteBuffer.allocate(signals.length() + call.length)
                        .put(signals.getBytes(US_ASCII))
                        .put(call)
                        .array());
        assertThat(receive(peer, SocketGreeting.BYTES))
                .as("the answer to %s after '%s', %d, %d", Arrays.toString(call), signals, excess, damage)
                .hasSize(proper ? SocketGreeting.BYTES : 0);
        if (proper) {
            try (Socket second = accept()) {
                byte[] more = bytes(output.length + 1);
                send(peer, more);
                peer.stream().shutdownOutput();
                assertThat(second.getInputStream().readAllBytes()).isEqualTo(more);
            }
        }
    }

    private Endpoint connect() throws FabricException {
        Endpoint peer = connect("127.0.0.1", listener.getLocalPort(), CALL.toBytes());
        peer.mappedWrites().map(fabric.allocate(Marks.BYTES, Access.REMOTE_WRITE), 0);
        return peer;
    }

    private Endpoint connect(String host, int port, byte[] greeting) throws FabricException {
        EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM).withPrivateData(greeting);
        Endpoint peer =
                fabric.connections().connect(new Address("rsocket", "shm", host, port), fabric.createQueue(1), options);
        peer.awaitConnected();
        return peer;
    }

    private Socket accept() throws IOException {
        Socket socket = listener.accept();
        socket.setSoTimeout(PATIENCE_MILLIS);
        return socket;
    }

    /** Returns whether it was confirmed. */
    private boolean handOver(Endpoint peer, long position, int size, byte[] rest) throws FabricException {
        SocketGreeting answer = Objects.requireNonNull(SocketGreeting.parse(peer.peerPrivateData()));
        Endpoint giver = connect("127.87.69.70", answer.handoverPort(), answer.toBytes());
        send(
                giver,
                ByteBuffer.allocate(Long.BYTES + Integer.BYTES + rest.length)
                        .putLong(position)
                        .putInt(size)
                        .put(rest)
                        .array());
        giver.stream().shutdownOutput();
        return receive(giver, 1).length == 1;
    }

    private static void mark(Endpoint peer, long... words) throws FabricException {
        Deadline deadline = Deadline.after(PATIENCE_NANOS);
        while (peer.mappedWrites().write(MemorySegment.ofArray(words), 0, Marks.BYTES, 0) == 0) {
            assertThat(deadline.hasPassed()).isFalse();
            Thread.yield();
        }
    }

    private static void send(Endpoint peer, byte[] bytes) throws FabricException {
        for (int done = 0; done < bytes.length; ) {
            assertThat(peer.stream().await(ByteStream.WRITABLE, PATIENCE_NANOS) & ByteStream.WRITABLE)
                    .isNotZero();
            done += peer.stream().write(MemorySegment.ofArray(bytes), done, bytes.length - done);
        }
    }

    /** Returns fewer bytes if the stream ends or fails. Silence fails the test. */
    private static byte[] receive(Endpoint peer, int length) {
        MemorySegment target = MemorySegment.ofArray(new byte[length]);
        int done = 0;
        try {
            while (done < length) {
                int count = peer.stream().readWithin(target, done, length - done, PATIENCE_NANOS);
                assertThat(count).as("bytes, or the end").isNotZero();
                if (count == ByteStream.END) {
                    break;
                }
                done += count;
            }
        } catch (FabricException reset) {
            // As good as the end.
        }
        return target.asSlice(0, done).toArray(JAVA_BYTE);
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
