package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.tcp.stream.IwarpCredit;

/** What may and may not wait behind what, on one TCP connection. */
class OrderTest {
    private static final int LARGE = 16 << 20;

    @ParameterizedTest
    @ValueSource(ints = {100_000, LARGE})
    void answersPassAMessageThatHasNoReceive(int size) throws Exception {
        try (Node client = new Node();
                Node server = new Node()) {
            End.Both link = End.connect(client, server);
            link.near().receive(1, client.allocate(8));
            link.near().send(2, client.random(size), size);
            link.far().send(3, server.random(8), 8);
            assertThat(Node.take(link.far().sends)).isEqualTo("3 sent");
            assertThat(link.near().sends).isEmpty();
            link.far().receive(4, server.allocate(size));
            assertThat(Node.take(link.far().receives)).isEqualTo("4 received " + size);
            assertThat(Node.take(link.near().sends)).isEqualTo("2 sent");
        }
    }

    @Test
    void aSendSucceedsThoughTheNextOfItsBatchHasNoReceive() throws Exception {
        try (Node client = new Node();
                Node server = new Node("127.0.0.1", Map.of("tcp.timeout", "1h"))) {
            End.Both link = End.connect(client, server);
            link.far().receive(1, server.allocate(8));
            link.near()
                    .post(pair -> pair.send(2, MemorySegment.NULL, 0, 0, -1, Post.SIGNALLED, 0)
                            && pair.send(3, MemorySegment.NULL, 0, 0, -1, Post.SIGNALLED, 0));
            assertThat(Node.take(link.near().sends)).isEqualTo("2 sent");
            assertThat(link.near().sends).isEmpty();
        }
    }

    @Test
    void aPeerThatKnowsNoWindowIsNotHeldToOne() throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        try (Node node = new Node();
                RawPeer peer = new RawPeer(node.listen(accepted))) {
            peer.say(Frames.greeting("Req", "1002 0004 8010 8010"), Frames.write(0, 0, 0));
            Node.take(accepted).established().send(1, node.allocate(2 * IwarpCredit.SIZE), 2 * IwarpCredit.SIZE);
            peer.expect(Frames.greeting("Rep", "1002 0006 8080 8010 0405"));
            peer.socket.getInputStream().skipNBytes(2L * IwarpCredit.SIZE);
        }
    }

    @Test
    void aClosePassesAMessageThatHasNoReceive() throws Exception {
        try (Node client = new Node();
                Node server = new Node()) {
            End.Both link = End.connect(client, server);
            link.near().send(1, client.random(LARGE), LARGE);
            client.run(link.near().pair::close);
            assertThat(Node.take(link.far().events)).isEqualTo("disconnected");
        }
    }

    @Test
    void aMessageBeyondTheWindowWaitsLongerThanTheTimeoutAndArrivesWhole() throws Exception {
        Map<String, String> hasty = Map.of("tcp.timeout", "500ms");
        try (Node client = new Node("127.0.0.1", hasty);
                Node server = new Node("127.0.0.1", hasty)) {
            MemoryRegion source = client.random(LARGE);
            MemoryRegion target = server.allocate(LARGE);
            End.Both link = End.connect(client, server);
            link.near().send(1, source, LARGE);
            assertThat(link.near().sends.poll(700, TimeUnit.MILLISECONDS)).isNull();
            link.far().receive(2, target);
            assertThat(Node.take(link.near().sends)).isEqualTo("1 sent");
            assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 2 * IwarpCredit.SIZE})
    void aHastySenderOutwaitsAReaderWithALongerTimeout(int size) throws Exception {
        try (Node client = new Node("127.0.0.1", Map.of("tcp.timeout", "500ms"));
                Node server = new Node("127.0.0.1", Map.of("tcp.timeout", "1h"))) {
            End.Both link = End.connect(client, server);
            link.near().send(1, client.allocate(size), size);
            assertThat(link.near().sends.poll(700, TimeUnit.MILLISECONDS)).isNull();

            link.far().receive(2, server.allocate(size));
            assertThat(Node.take(link.near().sends)).isEqualTo("1 sent");
        }
    }

    /** Each read is larger than the sockets' buffers, so a target that waited with the write would never finish. */
    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void bothSidesReadAndThenOverwriteAtOnce(String crc) throws Exception {
        try (Node client = new Node("127.0.0.1", Map.of("tcp.crc", crc));
                Node server = new Node()) {
            End.Both link = End.connect(client, server);
            MemorySegment original = client.random(LARGE).segment();
            MemoryRegion atServer = server.random(LARGE);
            MemoryRegion fromServer = readThenErase(link.near(), atServer);
            MemoryRegion fromClient = readThenErase(link.far(), client.random(LARGE));
            assertThat(Node.take(link.near().sends)).isEqualTo("2 sent");
            assertThat(Node.take(link.far().sends)).isEqualTo("2 sent");
            assertThat(fromServer.segment().mismatch(original)).isEqualTo(-1);
            assertThat(fromClient.segment().mismatch(original)).isEqualTo(-1);
            assertThat(atServer.segment().get(ValueLayout.JAVA_LONG, LARGE - 8)).isZero();
        }
    }

    private static MemoryRegion readThenErase(End end, MemoryRegion remote) throws IOException {
        MemoryRegion copy = end.node.allocate(LARGE);
        MemorySegment zeros = MemorySegment.ofArray(new byte[8]);
        int key = remote.remoteKey();
        end.post(pair -> pair.read(1, copy.segment(), 0, LARGE, copy.localKey(), remote.address(), key, 0)
                && pair.write(2, zeros, 0, 8, -1, remote.address() + LARGE - 8, key, Post.SIGNALLED, 0));
        return copy;
    }

    /** The socket takes only part of a write, and the source is reused at once. */
    @Test
    void inlinePostsSurviveAFullSocket() throws Exception {
        int size = 60_000;
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemorySegment source = node.allocate(size).segment();
            peer.say(Frames.note(4, 1 << 30), Frames.fence(1)); // So that the window is not what stops the posts.
            peer.expect(Frames.readResponse(0));
            AtomicInteger posted = new AtomicInteger();
            node.run(() -> {
                while (peer.end.pair.write(0, source.fill((byte) 0x5a), 0, size, -1, 0, 7, Post.INLINE, 0)) {
                    source.fill((byte) 0);
                    posted.incrementAndGet();
                }
                source.fill((byte) 0);
                peer.end.pair.flush();
            });
            assertThat(posted.get())
                    .as("posts until the socket, not the queue, was full")
                    .isBetween(5, 255);
            byte[] frame = Frames.write(7, 0, size);
            for (int i = 0; i < posted.get(); i++) {
                assertThat(Arrays.mismatch(peer.socket.getInputStream().readNBytes(frame.length), frame))
                        .isEqualTo(-1);
            }
        }
    }
}
