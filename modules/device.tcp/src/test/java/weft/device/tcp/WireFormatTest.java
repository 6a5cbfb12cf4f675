package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import weft.device.MemoryRegion;
import weft.device.Post;

/** The bytes on the wire, against frames written out by hand. */
class WireFormatTest {
    @Test
    void postsBecomeTheFramesOfTheRfcs() throws Exception {
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemorySegment data = node.allocate(64).segment().fill((byte) 0x5a);
            int key = MemoryRegion.NO_KEY;
            peer.end.post(pair -> pair.send(1, data, 0, 5, key, 0, 0)
                    && pair.write(2, data, 0, 7, key, 0x1000, 0x77, Post.IMMEDIATE, 42)
                    && pair.send(3, data, 0, 0, key, Post.IMMEDIATE | Post.SIGNALLED, 43));
            peer.expect(
                    Frames.send(1, 0, 5, true),
                    Frames.write(0x77, 0x1000, 7),
                    Frames.immediate(2, 42, 7),
                    Frames.note(2, 43),
                    Frames.send(3, 0, 0, true),
                    Frames.fence(1));
            assertThat(peer.end.sends)
                    .as("successes before the peer has answered")
                    .isEmpty();
            peer.say(Frames.readResponse(0));
            assertThat(Node.take(peer.end.sends)).isEqualTo("3 sent");

            peer.end.post(pair -> pair.fetchAdd(4, data, 0, key, 0x2000, 0x78, 9, 0)
                    && pair.read(5, data, 8, 3, key, 0x3000, 0x79, Post.SIGNALLED));
            peer.expect(Frames.fetchAdd(2, 0x78, 0x2000, 9, 0), Frames.readRequest(3, 3, 0x79, 0x3000));
            peer.say(Frames.atomicResponse(1, 2, 1234), Frames.readResponse(3));
            assertThat(Node.take(peer.end.sends)).isEqualTo("5 sent");
            assertThat(data.get(ValueLayout.JAVA_LONG, 0)).isEqualTo(1234);
        }
    }

    @Test
    void aMaskedAdditionDoesNotCarryBetweenFields() throws Exception {
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemoryRegion word = node.allocate(8);
            word.segment().set(ValueLayout.JAVA_LONG, 0, 0x1_ffff_ffffL);
            peer.say(Frames.fetchAdd(1, word.remoteKey(), word.address(), 0x1_0000_0001L, 0x8000_0000L));
            peer.expect(Frames.atomicResponse(1, 1, 0x1_ffff_ffffL));
            assertThat(word.segment().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(0x2_0000_0000L);
        }
    }

    @Test
    void aTrespassIsAnsweredWithTheCountAndATerminate() throws Exception {
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemoryRegion region = node.allocate(16);
            peer.say(
                    Frames.write(region.remoteKey(), region.address(), 16),
                    Frames.write(region.remoteKey(), region.address() + 1, 16));
            peer.expect(Frames.note(3, 1), Frames.terminate(0x1101));
            peer.expectEnd();
            assertThat(Node.take(peer.end.breaks)).isEqualTo("REMOTE_ACCESS: the peer sent a write outside its region");
        }
    }

    @Test
    void theOperationThatTrespassedIsTheOneThatFails() throws Exception {
        try (Node client = new Node();
                Node server = new Node()) {
            End near = End.connect(client, server).near();
            MemoryRegion local = client.allocate(8);
            MemoryRegion remote = server.allocate(8);
            near.post(pair -> {
                for (int id = 1; id <= 3; id++) {
                    int key = remote.remoteKey() + (id == 2 ? 1 : 0);
                    pair.write(id, local.segment(), 0, 8, local.localKey(), remote.address(), key, Post.SIGNALLED, 0);
                }
                return true;
            });
            assertThat(List.of(Node.take(near.sends), Node.take(near.sends), Node.take(near.sends)))
                    .containsExactly("1 sent", "2 REMOTE_ACCESS", "3 FLUSHED");
        }
    }

    @Test
    void aRevisionOnePeerIsNotSpokenToFirst() throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "1h"));
                RawPeer peer = new RawPeer(node.listen(accepted))) {
            peer.say(Frames.greeting("Req", "0001 0000"));
            peer.expect(Frames.greeting("Rep", "0001 0002 0405"));
            End end = Node.take(accepted).established();
            end.receive(1, node.allocate(8));
            end.send(2, node.allocate(8), 0);
            assertThat(peer.socket.getInputStream().available()).isZero();
            peer.say(Frames.send(1, 0, 8, true));
            assertThat(Node.take(end.receives)).isEqualTo("1 received 8");
            peer.expect(Frames.note(1, 7), Frames.send(1, 0, 0, true));
        }
    }

    @Test
    void aWrongCrcPlacesNothing() throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        try (Node node = new Node();
                RawPeer peer = new RawPeer(node.listen(accepted))) {
            MemoryRegion region = node.allocate(8);
            peer.say(Frames.greeting("Req", "5002 0004 8010 8010"));
            peer.expect(Frames.greeting("Rep", "5002 0006 8080 8010 0405"));
            peer.say(Frames.write(region.remoteKey(), region.address(), 8));
            assertThat(Node.take(Node.take(accepted).breaks))
                    .isEqualTo("PROTOCOL: the peer sent a frame with a wrong CRC");
            assertThat(region.segment().get(ValueLayout.JAVA_LONG, 0)).isZero();
        }
    }

    @Test
    void aServerOfAnotherProtocolIsNamedAsSuch() throws Exception {
        try (Node node = new Node();
                ServerSocket other = new ServerSocket(0, 1, node.address)) {
            End end = new End(node).request((InetSocketAddress) other.getLocalSocketAddress());
            try (Socket socket = other.accept()) {
                socket.getOutputStream().write("220 hi\r\n".getBytes(StandardCharsets.US_ASCII));
                assertThat(Node.take(end.events)).startsWith("PROTOCOL").contains("does not speak iWARP");
            }
        }
    }
}
