package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.MemoryRegion;

/** Where the device listens, and whom it lets in. */
class AddressTest {
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    void pairsConnectBothWaysInEitherFamily(String address) throws Exception {
        assumeTrue(
                NetworkInterface.getByInetAddress(InetAddress.ofLiteral(address)) != null,
                "this host has no " + address);
        try (Node client = new Node(address, Map.of());
                Node server = new Node(address, Map.of())) {
            exchange(End.connect(client, server));
            End near = new End(client).unconnected();
            End far = new End(server).unconnected();
            connect(near, far);
            connect(far, near);
            exchange(new End.Both(near, far));
        }
    }

    @Test
    void pairsThatCallEachOtherAtOnceAgreeOnOneConnection() throws Exception {
        try (Node client = new Node();
                Node server = new Node()) {
            for (int i = 0; i < 20; i++) {
                End near = new End(client).unconnected();
                End far = new End(server).unconnected();
                // With the server's lock held, the client's call cannot be seen before the server makes its own.
                server.run(() -> {
                    connect(near, far);
                    connect(far, near);
                });
                exchange(new End.Both(near, far));
            }
        }
    }

    @Test
    void aStrangerWhoKnowsTheAddressCannotTakeThePeersPlace() throws Exception {
        try (Node client = new Node();
                Node server = new Node()) {
            End far = new End(server).unconnected();
            End near = new End(client).unconnected();
            End early = new End(client).unconnected();
            End late = new End(client).unconnected();
            connect(early, far);
            assertThat(early.breaks.poll(100, TimeUnit.MILLISECONDS))
                    .as("the call waits")
                    .isNull();
            connect(far, near);
            connect(late, far);
            assertThat(Node.take(early.breaks)).startsWith("PEER_GONE");
            assertThat(Node.take(late.breaks)).startsWith("PEER_GONE");
            connect(near, far);
            exchange(new End.Both(near, far));
        }
    }

    @Test
    void aPeerThatNeverConnectsFailsTheSend() throws Exception {
        try (Node node = new Node("127.0.0.1", Map.of("tcp.timeout", "100ms"))) {
            End near = new End(node).unconnected();
            End far = new End(node).unconnected();
            MemoryRegion data = node.allocate(8);
            node.run(() -> {
                near.pair.connect(far.pair.address(), Node.PATH);
                near.send(1, data, 8);
            });
            assertThat(Node.take(near.sends)).isEqualTo("1 PEER_GONE");
        }
    }

    /** Another socket can bind the same port on a second address only if ours is not on the wildcard. */
    @Test
    void listenersBindOnlyTheAddressAskedFor() throws Exception {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "only Linux has 127.0.0.2 by default");
        try (Node node = new Node()) {
            int listener = node.listen(new LinkedBlockingQueue<>()).getPort();
            int rendezvous = new End(node).unconnected().pair.address().lid();
            for (int port : new int[] {listener, rendezvous}) {
                try (ServerSocket beside = new ServerSocket(port, 1, InetAddress.ofLiteral("127.0.0.2"))) {
                    assertThat(beside.getLocalPort()).isEqualTo(port);
                }
            }
        }
    }

    @Test
    void keysAndAddressesFollowNoPattern() throws Exception {
        try (Node node = new Node()) {
            Set<Integer> steps = new HashSet<>();
            int previous = 0;
            for (int i = 0; i < 64; i++) {
                MemorySegment memory = Arena.ofAuto().allocate(8);
                MemoryRegion region = node.domain.register(memory, Set.of());
                assertThat(region.address()).isNotEqualTo(memory.address());
                steps.add(region.remoteKey() - previous);
                previous = region.remoteKey();
            }
            assertThat(steps).hasSizeGreaterThan(60);
        }
    }

    private static void connect(End from, End to) {
        from.node.run(() -> from.pair.connect(to.pair.address(), Node.PATH));
    }

    static void exchange(End.Both link) throws Exception {
        link.far().receive(1, link.far().node.allocate(8));
        link.near().send(2, link.near().node.random(8), 8);
        assertThat(Node.take(link.far().receives)).isEqualTo("1 received 8");
        assertThat(Node.take(link.near().sends)).isEqualTo("2 sent");
    }
}
