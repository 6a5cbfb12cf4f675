package weft.provider.o2ib.node;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.o2ib.World.SECOND;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import weft.device.sim.Personality;
import weft.fabric.CompletionKind;
import weft.fabric.ConnectionInfo;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Program;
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
