package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import weft.device.MemoryRegion;
import weft.device.Post;

/** Peers that say what the kernel's siw says: they offer no reads, send no notes and have no immediate data. */
class ForeignPeerTest {
    private static final Map<String, String> PATIENT = Map.of("tcp.timeout", "1h");
    private static final byte[] HELLO = Frames.note(1, 7);

    private final BlockingQueue<End> accepted = new LinkedBlockingQueue<>();

    @Test
    void aSendSucceedsWithoutAFenceAndAReadFails() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = call(node)) {
            End end = Node.take(accepted).established();
            MemoryRegion data = node.allocate(8);
            peer.say(Frames.fence(1));
            peer.expect(HELLO, Frames.readResponse(0));

            for (int i = 1; i <= 2; i++) {
                end.send(i, data, 0);
                assertThat(Node.take(end.sends)).isEqualTo(i + " sent");
                peer.expect(Frames.send(i, 0, 0, true));
            }
            end.post(pair -> pair.read(3, data.segment(), 0, 8, data.localKey(), 0x1000, 0x77, Post.SIGNALLED));
            assertThat(Node.take(end.sends)).isEqualTo("3 REMOTE_INVALID");
        }
    }

    @Test
    void aQuietPeerIsLeftAloneAndOneThatStopsReadingIsDropped() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "300ms"));
                RawPeer peer = call(node)) {
            End end = Node.take(accepted).established();
            peer.expect(HELLO);
            assertThat(end.breaks.poll(600, TimeUnit.MILLISECONDS)).isNull();
            assertThat(peer.socket.getInputStream().available()).isZero();

            end.send(1, node.allocate(64 << 20), 64 << 20);
            assertThat(Node.take(end.sends)).isEqualTo("1 PEER_GONE");
        }
    }

    @Test
    void immediateDataTravelsBothWaysAsASendOfFourBytes() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = call(node)) {
            End end = Node.take(accepted).established();
            MemoryRegion region = node.allocate(16);
            end.post(pair -> pair.receiveEmpty(2));
            end.receive(9, region);

            peer.say(Frames.write(region.remoteKey(), region.address(), 7), word(1, 42), word(2, -2), word(3, 1));
            assertThat(Node.take(end.receives)).endsWith("written 7 with 42");
            assertThat(Node.take(end.receives)).endsWith("written 0 with -2");
            assertThat(Node.take(end.receives)).isEqualTo("9 received 4");

            writeWithImmediate(end);
            peer.expect(HELLO, Frames.write(0x77, 0x1000, 7), word(1, 43));
        }
    }

    @Test
    void aSendOfAnotherSizeDoesNotFitAnEmptyReceive() throws Exception {
        for (int length : new int[] {3, 5}) {
            try (Node node = new Node("127.0.0.1", PATIENT);
                    RawPeer peer = call(node)) {
                End end = Node.take(accepted).established();
                end.post(pair -> pair.receiveEmpty(1));
                peer.say(Frames.send(1, 0, length, true));
                assertThat(Node.take(end.receives)).endsWith("LOCAL_LENGTH");
            }
        }
    }

    @Test
    void aConnectorThatWaitsToBeSpokenToIsNotLeftWaiting() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "2s"));
                RawPeer peer = call(node)) {
            Node.take(accepted).established().send(1, node.allocate(8), 0);
            peer.expect(HELLO, Frames.send(1, 0, 0, true));
        }
    }

    @Test
    void siwIsKnownByItsEchoOfTheRequestsFlags() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = answer(node, "1402")) {
            peer.expect(HELLO, Frames.write(0x77, 0x1000, 7), word(1, 43));
        }
    }

    @Test
    void anUnmarkedListenerIsAskedWhatItIsBeforeItGetsImmediateData() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = answer(node, "1002")) {
            peer.expect(HELLO, Frames.fence(1));
            peer.say(Frames.readResponse(0));
            peer.expect(Frames.write(0x77, 0x1000, 7), word(1, 43));
        }
    }

    @Test
    void anEarlierReleaseOfWeftIsKnownByItsFirstFrame() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = answer(node, "1002")) {
            peer.expect(HELLO, Frames.fence(1));
            peer.say(HELLO);
            peer.expect(Frames.write(0x77, 0x1000, 7), Frames.immediate(1, 43, 7));
        }
    }

    @Test
    void aListenerThatSaysItIsWeftCostsNoRoundTrip() throws Exception {
        try (Node node = new Node("127.0.0.1", PATIENT);
                RawPeer peer = answer(node, "1202")) {
            peer.expect(HELLO, Frames.write(0x77, 0x1000, 7), Frames.immediate(1, 43, 7));
        }
    }

    /** Connects with the request that librdmacm's rsocket makes through siw. */
    private RawPeer call(Node node) throws Exception {
        RawPeer peer = new RawPeer(node.listen(accepted));
        peer.say(Frames.greeting("Req", "1002 0004 0000 0001"));
        peer.expect(Frames.greeting("Rep", "1002 0006 0080 0000 0405"));
        return peer;
    }

    /** Accepts the device's request with these flags, and has the device post a write with immediate data. */
    private static RawPeer answer(Node node, String flags) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, node.address)) {
            End end = new End(node).request((InetSocketAddress) listener.getLocalSocketAddress());
            RawPeer peer = new RawPeer(listener.accept());
            peer.expect(Frames.greeting("Req", "1402 0007 8080 8080 010203"));
            peer.say(Frames.greeting("Rep", flags + " 0004 8080 8080"));
            writeWithImmediate(end.established());
            return peer;
        }
    }

    private static void writeWithImmediate(End end) {
        MemorySegment data = MemorySegment.ofArray(new byte[7]).fill((byte) 0x5a);
        end.post(pair -> pair.write(1, data, 0, 7, MemoryRegion.NO_KEY, 0x1000, 0x77, Post.IMMEDIATE, 43));
    }

    private static byte[] word(int sequence, int value) {
        byte[] frame = Frames.send(sequence, 0, Integer.BYTES, true);
        ByteBuffer.wrap(frame).order(ByteOrder.nativeOrder()).putInt(20, value);
        return frame;
    }
}
