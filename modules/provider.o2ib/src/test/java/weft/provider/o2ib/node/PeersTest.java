package weft.provider.o2ib.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.World.SECOND;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Settings;
import weft.device.sim.Personality;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionInfo;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.spi.FabricContext;
import weft.provider.o2ib.O2ibProvider;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

/** Restarts, simultaneous requests and reconnection between two real nodes. */
class PeersTest {
    private static final MemorySegment BUFFER = World.segment(10, 0);

    private final World world = new World(5);

    @AfterEach
    void close() {
        world.close();
    }

    private Program start(String address) throws FabricException {
        return world.start(world.simulation.addMachine(address, Personality.INFINIBAND), ByteOrder.LITTLE_ENDIAN);
    }

    @Test
    void whenBothConnectAtOnceTheHigherNidWins() throws FabricException {
        Program low = start("10.0.0.1");
        Program high = start("10.0.0.200");
        LNetNode lowNode = low.node(987);
        LNetNode highNode = high.node(987);

        lowNode.peer(highNode.nid()).put(9, 0, 0, 0, BUFFER, 0, 10, 0);
        highNode.peer(lowNode.nid()).put(9, 0, 0, 0, BUFFER, 0, 10, 0);
        world.simulation.runFor(SECOND);

        assertThat(List.of(low.next().kind(), high.next().kind())).containsOnly(CompletionKind.SENT);
        assertThat(high.counter("o2ib_races")).isEqualTo(1);
        assertThat(high.fabric.connections().list())
                .extracting(ConnectionInfo::direction)
                .containsExactly(ConnectionInfo.Direction.LISTENING, ConnectionInfo.Direction.OUTGOING);
    }

    @Test
    void aRestartedCallerIsNoticedAndItsOldConnectionClosed() throws FabricException {
        Program server = start("10.0.0.2");
        LNetNode node = server.node(987);
        Program client = start("10.0.0.1");
        LNetNode caller = client.node(987);
        caller.peer(node.nid()).ping(SECOND);
        node.peer(caller.nid()).get(9, 0, 0, BUFFER, 0, 10, 0);
        world.simulation.runFor(SECOND);
        client.machine.crash();

        start("10.0.0.1").node(987).peer(node.nid()).ping(SECOND);

        assertThat(server.next(SECOND).failure()).hasMessageContaining("the peer has restarted");
        assertThat(server.connections()).hasSize(1);
    }

    @Test
    void aRestartedListenerRejectsTheOldStampAndIsReached() throws FabricException {
        Program server = start("10.0.0.2");
        Program client = start("10.0.0.1");
        LNetPeer peer = client.node(987).peer(server.node(987).nid());
        peer.ping(SECOND);
        server.machine.kill();
        world.simulation.runFor(SECOND);
        start("10.0.0.2").node(987);

        assertThat(peer.ping(SECOND)).isNotEmpty();

        assertThat(client.counter("o2ib_retries")).isEqualTo(1);
    }

    @Test
    void aPeerWithLustresCreditsAcceptsTheFirstRequest() throws FabricException {
        Program client = start("10.0.0.1");

        client.node(987)
                .peer(world.start("10.0.0.2", "peer_credits=8").node(987).nid())
                .ping(SECOND);

        assertThat(client.counter("o2ib_retries")).isZero();
    }

    @Test
    void creditsThatWereSetAreOfferedAndThePeersAnswerIsRemembered() throws FabricException {
        Program server = world.start("10.0.0.2", "peer_credits=20");
        Program client = world.start("10.0.0.1", "peer_credits=32");
        LNetPeer peer = client.node(987).peer(server.node(987).nid());
        peer.ping(SECOND);
        assertThat(client.connections().getFirst()).containsEntry("depth", "20");
        server.machine.kill();
        world.simulation.runFor(SECOND);
        world.start("10.0.0.2", "peer_credits=20").node(987);

        peer.ping(SECOND);

        assertThat(client.counter("o2ib_retries"))
                .as("one for the depth and one for the stamp")
                .isEqualTo(2);
    }

    @Test
    void aNodeDoesNotStartOnLustresPortWithoutADeviceThatDeniesIt() throws FabricException {
        DeviceProvider allowing = world.simulation.addMachine("10.0.0.1").device();
        DeviceProvider denying = proxy(DeviceProvider.class, (_, method, arguments) -> switch (method.getName()) {
            case "name" -> "denying";
            case "open" -> denyingPorts((Device) method.invoke(allowing, arguments));
            default -> method.invoke(allowing, arguments);
        });
        try (Fabric fabric =
                new O2ibProvider().open(new FabricContext(List.of(denying, allowing), true, Settings.of(Map.of())))) {
            LNet lnet = fabric.extension(LNet.class).orElseThrow();
            CompletionQueue queue = fabric.createQueue(8);
            lnet.start(Address.parse("o2ib://10.0.0.1:4000"), queue);

            assertThatThrownBy(() -> lnet.start(Address.parse("o2ib://10.0.0.1:987"), queue))
                    .hasMessageContaining("CAP_NET_BIND_SERVICE");
        }
    }

    private static Device denyingPorts(Device device) {
        return proxy(Device.class, (_, method, arguments) -> {
            if (method.getName().equals("listen")) {
                throw new DeviceException(Fault.DENIED, "permission denied");
            }
            return method.invoke(device, arguments);
        });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    @Test
    void connectingIsRetriedEverMoreSlowlyWhileAnOperationWaits() throws FabricException {
        Program server = start("10.0.0.2");
        Program client = start("10.0.0.1");
        List<Long> requests = new ArrayList<>();
        world.simulation.trace(event -> {
            if (event.endsWith("sends a request")) {
                requests.add(world.simulation.nanoTime() / 1_000_000);
            }
        });

        client.node(987).peer(server.at(987)).put(9, 0, 0, 0, BUFFER, 0, 10, 0);
        world.simulation.runFor(Duration.ofSeconds(10));
        server.node(987);

        assertThat(client.next(Duration.ofMillis(1100)).kind()).isEqualTo(CompletionKind.SENT);
        assertThat(requests).hasSizeBetween(19, 32);
        assertThat(requests.get(3) - requests.getFirst()).isLessThan(20);
        assertThat(requests.get(15) - requests.get(14)).isBetween(500L, 1010L);
    }

    @Test
    void retriesStopWithTheLastOperation() throws FabricException {
        Program server = start("10.0.0.2");
        Program client = start("10.0.0.1");
        client.node(987).peer(server.at(987)).put(9, 0, 0, 0, BUFFER, 0, 10, 0);

        assertThat(client.next(Duration.ofSeconds(63)).reason()).isEqualTo(Reason.TIMED_OUT);

        world.simulation.runFor(Duration.ofSeconds(10));
        assertThat(world.simulation.step()).as("anything left to happen").isFalse();
    }
}
