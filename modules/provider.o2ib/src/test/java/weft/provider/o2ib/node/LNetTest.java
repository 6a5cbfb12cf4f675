package weft.provider.o2ib.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.World.SECOND;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Done;
import weft.provider.o2ib.World.Program;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;

class LNetTest {
    private static final Set<Access> BOTH = Set.of(Access.REMOTE_READ, Access.REMOTE_WRITE);

    private final World world = new World(3);
    private Program client;
    private Program server;
    private LNetNode initiator;
    private LNetNode target;
    private LNetPeer peer;

    @BeforeEach
    void start() throws FabricException {
        client = world.start("10.0.0.1");
        server = world.start(world.simulation.addMachine("10.0.0.2"), ByteOrder.BIG_ENDIAN);
        initiator = client.node(4000);
        target = server.node(987);
        peer = initiator.peer(target.address());
    }

    @AfterEach
    void close() {
        world.close();
    }

    @Test
    void nodesAndEndpointListenersAnswerPings() throws FabricException {
        Listener listener = server.fabric.connections().listen(server.at(5000), World.MESSAGES);

        assertThat(peer.ping(SECOND)).containsExactly("0@lo", "10.0.0.2@o2ib");
        assertThat(target.peer(initiator.nid()).ping(SECOND)).containsExactly("0@lo", "10.0.0.1@o2ib4000");
        assertThat(initiator.peer(initiator.nid()).ping(SECOND)).contains("10.0.0.1@o2ib4000");
        assertThat(initiator.peer(listener.address()).ping(SECOND)).contains("10.0.0.2@o2ib5000");
        assertThat(listener.poll()).isNull();
    }

    @Test
    void aPingThatFindsNobodySaysSo() {
        assertThatThrownBy(() -> initiator.peer(server.at(5000)).ping(SECOND))
                .hasMessageContainingAll("10.0.0.2@o2ib5000", "1000 ms", "nobody listens");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3976, 3977, 1 << 20})
    void aPutFillsTheOldestReceiveThatMatches(int length) throws FabricException {
        byte[] buffer = new byte[length];
        target.receive(9, 0x1200, 0, World.segment(length, 0), 0, length, 1);
        target.receive(8, 0x1234, 0, World.segment(length, 0), 0, length, 2);
        target.receive(9, 0x1200, 0xff, MemorySegment.ofArray(buffer), 0, length, 3);
        target.receive(9, 0x1234, 0, World.segment(length, 0), 0, length, 4);

        peer.put(9, 0x1234, 0, 77, World.segment(length, 5), 0, length, 6);

        assertThat(server.next()).isEqualTo(new Done(CompletionKind.RECEIVED, 3, length, 77, initiator.nid(), null));
        assertThat(client.next()).isEqualTo(new Done(CompletionKind.SENT, 6, length, 0, target.nid(), null));
        assertThat(Arrays.mismatch(buffer, World.bytes(length, 5))).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 10_000})
    void aWindowCutsPutsAndGetsShortAtItsEnd(int length) throws FabricException {
        byte[] copy = new byte[length];
        target.openWindow(9, 1, 0, World.segment(length + 30, 0), BOTH, 1);

        peer.putAcknowledged(9, 1, 40, 0, World.segment(length, 5), 0, length, 2);
        assertThat(client.next()).isEqualTo(new Done(CompletionKind.WRITTEN, 2, length - 10, 0, target.nid(), null));
        peer.get(9, 1, 40, MemorySegment.ofArray(copy), 0, length, 3);
        assertThat(client.next()).isEqualTo(new Done(CompletionKind.READ, 3, length - 10, 0, target.nid(), null));
        peer.get(9, 1, Integer.MAX_VALUE, MemorySegment.ofArray(copy), 0, length, 4);
        assertThat(client.next()).isEqualTo(new Done(CompletionKind.READ, 4, 0, 0, target.nid(), null));

        assertThat(Arrays.mismatch(copy, World.bytes(length, 5))).isEqualTo(length - 10);
    }

    @Test
    void whatMatchesNothingEndsAsLNetHasIt() throws FabricException {
        MemorySegment buffer = World.segment(9000, 0);
        target.openWindow(9, 1, 0, World.segment(9000, 0), Set.of(Access.REMOTE_READ), 0);
        target.openWindow(9, 2, 0, World.segment(9000, 0), Set.of(Access.REMOTE_WRITE), 0);

        peer.put(9, 1, 0, 0, buffer, 0, 9000, 0);
        assertThat(client.next().kind()).isEqualTo(CompletionKind.SENT);
        peer.get(9, 2, 0, buffer, 0, 9000, 0);
        assertThat(client.next().reason()).isEqualTo(Reason.ACCESS_DENIED);
        peer.get(9, 2, 0, buffer, 0, 10, 0);
        peer.putAcknowledged(9, 1, 0, 0, buffer, 0, 10, 0);
        assertThat(client.next(Duration.ofSeconds(49))).isNull();
        assertThat(client.next(Duration.ofSeconds(14)).reason()).isEqualTo(Reason.TIMED_OUT);
        assertThat(client.next(SECOND).reason()).isEqualTo(Reason.TIMED_OUT);

        assertThat(server.counter("o2ib_unmatched")).isEqualTo(4);
        assertThat(client.connections()).hasSize(1);
    }

    @Test
    void aPutThatIsTooLongFailsTheReceiveAlone() throws FabricException {
        target.receive(9, 1, 0, World.segment(8999, 0), 0, 8999, 0);

        peer.putAcknowledged(9, 1, 0, 0, World.segment(9000, 0), 0, 9000, 0);

        assertThat(server.next().reason()).isEqualTo(Reason.MESSAGE_TOO_LONG);
        assertThat(client.next()).extracting(Done::kind, Done::length).containsExactly(CompletionKind.WRITTEN, 0);
    }

    @Test
    void aClosedWindowEndsOnlyWhenItsLastTransferHas() throws FabricException {
        byte[] memory = new byte[9000];
        Runnable close = target.openWindow(9, 1, 0, MemorySegment.ofArray(memory), BOTH, 5);
        peer.ping(SECOND);
        world.simulation.runFor(SECOND);
        peer.put(9, 1, 0, 0, World.segment(9000, 1), 0, 9000, 0);
        world.simulation.runUntil(
                () -> !server.connections().getFirst().get("pending").isEmpty(), SECOND);

        close.run();

        assertThat(server.next()).extracting(Done::kind, Done::context).containsExactly(CompletionKind.END, 5L);
        assertThat(memory).isEqualTo(World.bytes(9000, 1));
    }

    @Test
    void aFreedBufferCostsItsConnectionAndNoOperationIsLost() throws FabricException {
        try (Arena arena = Arena.ofConfined()) {
            target.receive(9, 1, 0, arena.allocate(10), 0, 10, 0);
        }

        peer.putAcknowledged(9, 1, 0, 0, World.segment(10, 0), 0, 10, 0);

        assertThat(server.next().reason()).isEqualTo(Reason.BAD_BUFFER);
        assertThat(client.next().reason()).isEqualTo(Reason.CONNECTION_LOST);
        assertThat(peer.ping(SECOND)).isNotEmpty();
    }

    @Test
    void closingFailsWhatIsPendingAndWhatComesLater() throws FabricException {
        MemorySegment buffer = World.segment(10, 0);
        initiator.receive(9, 1, 0, buffer, 0, 10, 0);
        peer.get(9, 1, 0, buffer, 0, 10, 1);

        initiator.close();
        initiator.receive(9, 1, 0, buffer, 0, 10, 2);
        peer.get(9, 1, 0, buffer, 0, 10, 3);

        for (int i = 0; i < 4; i++) {
            assertThat(client.next().reason()).isEqualTo(Reason.CLOSED);
        }
        assertThat(client.next(SECOND)).isNull();
        client.node(4000);
    }

    @Test
    void misuseIsRefusedAtOnce() {
        MemorySegment buffer = World.segment((1 << 20) + 1, 0);

        assertThatThrownBy(() -> peer.get(0, 1, 0, buffer, 0, 1, 0)).hasMessageContaining("portals are 1 to 63");
        assertThatThrownBy(() -> target.receive(64, 1, 0, buffer, 0, 1, 0)).hasMessageContaining("not 64");
        assertThatThrownBy(() -> peer.get(9, 1, 0, buffer, 0, (1 << 20) + 1, 0)).hasMessageContaining("1048576");
        assertThatThrownBy(() -> peer.get(9, 1, -1, buffer, 0, 1, 0)).hasMessageContaining("negative");
        assertThatThrownBy(() -> initiator.peer(Address.parse("o2ib://[::1]:987")))
                .hasMessageContaining("IPv4");
        assertThatThrownBy(() -> client.node(988)).hasMessageContaining("choose another");
    }
}
