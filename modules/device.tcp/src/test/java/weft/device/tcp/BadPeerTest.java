package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import weft.device.MemoryRegion;
import weft.device.tcp.socket.TcpAcceptor;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.SocketBuffers;

/** Peers that say nothing, read nothing or ask too much cost their own connection, and a bounded amount of memory. */
class BadPeerTest {
    private static final Map<String, String> HASTY = Map.of("tcp.timeout", "300ms");

    @Test
    void aPeerThatSaysNothingIsDropped() throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        try (Node node = new Node("127.0.0.1", HASTY)) {
            InetSocketAddress address = node.listen(accepted);
            try (RawPeer silent = new RawPeer(address);
                    RawPeer mute = new RawPeer(address)) {
                mute.say(Frames.greeting("Req", "1002 0004 8010 8010"));
                silent.expectEnd();
                assertThat(Node.take(Node.take(accepted).events)).contains("fell silent during set-up");
                assertThat(accepted).isEmpty();
            }
        }
    }

    @Test
    void aCrowdOfSilentPeersMakesWayForARealOne() throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        try (Node client = new Node();
                Node server = new Node("127.0.0.1", Map.of("tcp.timeout", "1h"))) {
            InetSocketAddress address = server.listen(accepted);
            RawPeer first = client.own(new RawPeer(address));
            for (int i = 0; i < TcpAcceptor.MAX_AWAITING_REQUEST; i++) {
                client.own(new RawPeer(address));
            }
            End near = new End(client).request(address).established();
            AddressTest.exchange(new End.Both(near, Node.take(accepted)));
            first.expectEnd();
        }
    }

    @Test
    void aPeerThatAsksForGigabytesAndNeverReadsCostsOneBuffer() throws Exception {
        try (Node client = new Node();
                Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "1s"))) {
            MemoryRegion region = node.allocate(32 << 20);
            End.Both healthy = End.connect(client, node);
            long before = directMemory();
            RawPeer peer = client.own(RawPeer.establish(node)); // It answers no probes, so it must come last.
            for (int i = 1; i <= Iwarp.READ_WINDOW; i++) {
                peer.say(Frames.readRequest(i, 32 << 20, region.remoteKey(), region.address()));
            }
            AddressTest.exchange(healthy);
            assertThat(Node.take(peer.end.breaks)).startsWith("PEER_GONE: the peer did not answer within 1000 ms");
            assertThat(directMemory() - before).isLessThan(16L * SocketBuffers.SIZE);
            AddressTest.exchange(healthy);
        }
    }

    @Test
    void moreReadsThanAgreedEndTheConnection() throws Exception {
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemoryRegion region = node.allocate(32 << 20);
            for (int i = 1; i <= Iwarp.READ_WINDOW + 1; i++) {
                peer.say(Frames.readRequest(i, 32 << 20, region.remoteKey(), region.address()));
            }
            assertThat(Node.take(peer.end.breaks)).contains("too many reads");
        }
    }

    @Test
    void aSendToAPeerThatNeverReadsFails() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "500ms"))) {
            MemoryRegion data = node.allocate(16 << 20);
            try (RawPeer peer = RawPeer.establish(node)) {
                peer.end.send(1, data, 16 << 20);
                assertThat(Node.take(peer.end.sends)).isEqualTo("1 PEER_GONE");
                assertThat(Node.take(peer.end.events)).isEqualTo("disconnected");
            }
        }
    }

    @Test
    void aSideThatOnlyReceivesNoticesThatThePeerHasStopped() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "500ms"));
                RawPeer peer = RawPeer.establish(node)) {
            peer.end.receive(1, node.allocate(100));
            peer.say(Frames.send(1, 0, 50, false));
            assertThat(Node.take(peer.end.breaks)).startsWith("PEER_GONE");
            assertThat(Node.take(peer.end.receives)).isEqualTo("1 FLUSHED");
        }
    }

    @Test
    void anIdleConnectionIsProbedAndThenLeftAlone() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "1s"));
                RawPeer peer = RawPeer.establish(node)) {
            InputStream input = peer.socket.getInputStream();
            int probes = 0;
            do {
                // If this thread is slow to answer, a sign of life follows the probe, and then another probe.
                byte[] start = input.readNBytes(Frames.note(3, 0).length);
                if (!Arrays.equals(start, Frames.note(3, 0))) {
                    byte[] fence = Frames.fence(++probes);
                    assertThat(fence).startsWith(start).endsWith(input.readNBytes(fence.length - start.length));
                    peer.say(Frames.readResponse(0));
                }
                assertThat(probes).isLessThan(5);
            } while (input.available() > 0
                    || (peer.end.breaks.poll(300, TimeUnit.MILLISECONDS) == null && input.available() > 0));
            assertThat(peer.end.breaks).isEmpty();
        }
    }

    @Test
    void closingSendsTheLastBytesToAPeerThatIsStillTalking() throws Exception {
        try (Node node = new Node();
                RawPeer peer = RawPeer.establish(node)) {
            MemoryRegion region = node.allocate(8);
            peer.say(Frames.write(region.remoteKey(), region.address(), 8), Frames.fence(1));
            peer.expect(Frames.readResponse(0));
            node.run(peer.end.pair::close);
            byte[] chatter = Frames.write(0, 0, 60_000);
            for (int i = 0; i < 200; i++) {
                peer.say(chatter);
            }
            peer.expect(Frames.note(3, 1));
            peer.expectEnd();
        }
    }

    private static long directMemory() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
