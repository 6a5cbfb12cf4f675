package weft.provider.o2ib.endpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.World.MESSAGES;
import static weft.provider.o2ib.World.SECOND;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Access;
import weft.device.sim.Hazard;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.provider.o2ib.World;
import weft.provider.o2ib.World.Done;
import weft.provider.o2ib.World.Pair;
import weft.provider.o2ib.World.Program;
import weft.provider.support.reliable.HeldMessages;

class EndpointTest {
    private final World world = new World(7);
    private Program client;
    private Program server;

    @AfterEach
    void close() {
        world.close();
    }

    private Pair connect(Personality personality, String... settings) throws FabricException {
        client = world.start(world.simulation.addMachine("10.0.0.1", personality), ByteOrder.LITTLE_ENDIAN, settings);
        server = world.start(world.simulation.addMachine("10.0.0.2", personality), ByteOrder.BIG_ENDIAN, settings);
        return client.connect(server, MESSAGES);
    }

    private static void send(Endpoint endpoint, int... lengths) {
        for (int i = 0; i < lengths.length; i++) {
            assertThat(endpoint.send(World.segment(lengths[i], i), 0, lengths[i], i))
                    .isTrue();
        }
    }

    private void expect(Endpoint endpoint, int... lengths) throws FabricException {
        byte[][] targets = new byte[lengths.length][];
        for (int i = 0; i < lengths.length; i++) {
            targets[i] = new byte[lengths[i]];
            endpoint.receive(MemorySegment.ofArray(targets[i]), 0, lengths[i], i);
        }
        for (int i = 0; i < lengths.length; i++) {
            assertThat(server.next())
                    .isEqualTo(new Done(CompletionKind.RECEIVED, i, lengths[i], 0, endpoint.id(), null));
            assertThat(Arrays.mismatch(targets[i], World.bytes(lengths[i], i))).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void messagesOfEverySizeKeepTheirOrder(Personality personality) throws FabricException {
        Pair pair = connect(personality, "peer_credits=2", "checksum=on");
        int[] lengths = {3977, 0, 3976, EndpointFraming.PIECE + 1, 1, EndpointFraming.PIECE, 64, 3_000_000, 5};

        send(pair.near(), lengths);

        expect(pair.far(), lengths);
        for (int i = 0; i < lengths.length; i++) {
            assertThat(client.next()).extracting(Done::kind, Done::context).containsExactly(CompletionKind.SENT, (long)
                    i);
        }
    }

    @Test
    void onlyARegionThatPeersMayWriteIsWrittenDirectly() throws FabricException {
        Pair pair = connect(Personality.INFINIBAND);
        Region exposed = server.fabric.allocate(20_000, Access.REMOTE_WRITE);
        Region hidden = server.fabric.allocate(10_000);
        int regions = world.simulation.leaks().size();

        pair.far().receive(exposed.segment().asSlice(4000), 6000, 10_000, 0);
        pair.near().send(client.fabric.allocate(10_000).segment().fill((byte) 7), 0, 10_000, 0);
        assertThat(server.next().length()).isEqualTo(10_000);
        assertThat(exposed.segment().asSlice(9999, 2).toArray(ValueLayout.JAVA_BYTE))
                .containsExactly(0, 7);
        assertThat(world.simulation.leaks())
                .as("the source, and no staging area")
                .hasSize(regions + 1);

        pair.far().receive(hidden.segment(), 0, 10_000, 0);
        pair.near().send(client.fabric.allocate(10_000).segment().fill((byte) 7), 0, 10_000, 0);
        assertThat(server.next().length()).isEqualTo(10_000);
        assertThat(world.simulation.leaks()).hasSize(regions + 3);
    }

    @ParameterizedTest
    @EnumSource
    void anOrderlyEndFollowsTheMessagesThatWereHeld(Personality personality) throws FabricException {
        Pair pair = connect(personality);
        send(pair.near(), 1, 2, 3);
        pair.near().closeAndWait();
        world.simulation.runFor(Duration.ofMillis(100));

        assertThat(pair.far().state()).isEqualTo(EndpointState.DISCONNECTED);
        expect(pair.far(), 1, 2, 3);
        pair.far().receive(World.segment(1, 0), 0, 1, 0);
        assertThat(server.next().kind()).isEqualTo(CompletionKind.END);
    }

    @Test
    void aKilledPeerIsNoOrderlyEndAndNothingPassesTheGapThatItLeft() throws FabricException {
        Pair pair = connect(Personality.SOFTWARE);
        send(pair.near(), 1, 9000, 3);
        world.simulation.runFor(SECOND);
        client.machine.kill();
        world.simulation.runFor(SECOND);

        expect(pair.far(), 1);
        for (int i = 0; i < 2; i++) {
            pair.far().receive(World.segment(9000, 0), 0, 9000, 0);
            assertThat(server.next().reason()).isEqualTo(Reason.CONNECTION_LOST);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"version=1", "version=2", "peer_credits=1"})
    void aCloseWaitsOnlyForWhatThePeerCannotHold(String setting) throws FabricException {
        Pair pair = connect(Personality.INFINIBAND, setting);
        int[] lengths = new int[40];
        Arrays.setAll(lengths, i -> i % 3 * 3000);
        lengths[20] = EndpointFraming.PIECE + 1;
        send(pair.near(), lengths);
        world.simulation.runFor(SECOND);
        pair.near().close();
        world.simulation.runFor(Duration.ofMillis(100));
        assertThat(pair.near().state()).isEqualTo(EndpointState.CLOSED);
        expect(pair.far(), lengths);

        pair = client.connect(server, MESSAGES);
        send(pair.near(), 9000, 2 * HeldMessages.CONNECTION_BYTES, 9000);
        pair.near().close();
        world.simulation.runFor(SECOND);
        assertThat(pair.near().state()).isEqualTo(EndpointState.CLOSING);
        expect(pair.far(), 9000, 2 * HeldMessages.CONNECTION_BYTES, 9000);
        pair.near().closeAndWait();
    }

    @ParameterizedTest
    @ValueSource(strings = {"version=1", "version=2", "peer_credits=1"})
    void onIwarpThePeerConfirmsTheEndWhateverBecomesOfItsCompletion(String setting) throws FabricException {
        connect(Personality.IWARP, setting);
        world.simulation.inject(Hazard.LOST_ACKNOWLEDGEMENTS, 100);
        for (int i = 0; i < 20; i++) {
            Pair pair = client.connect(server, MESSAGES);
            send(pair.near(), 100);
            expect(pair.far(), 100);
            pair.near().closeAndWait();
            assertThat(pair.near().state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 9000})
    void twoSidesThatSpendTheirLastCreditsOnClosingStillEndInOrder(int length) throws FabricException {
        Pair pair = connect(Personality.INFINIBAND, "version=1");
        int[] lengths = new int[40];
        Arrays.fill(lengths, length);
        for (Endpoint endpoint : List.of(pair.near(), pair.far())) {
            send(endpoint, lengths);
            endpoint.close();
        }
        world.simulation.runFor(SECOND.multipliedBy(3));

        assertThat(List.of(pair.near().state(), pair.far().state())).containsOnly(EndpointState.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 9000})
    void twoSidesThatCloseWithUnreadDataDoNotWaitForEachOther(int length) throws FabricException {
        Pair pair = connect(Personality.INFINIBAND, "version=1");
        int[] lengths = new int[40];
        Arrays.fill(lengths, length);
        send(pair.near(), lengths);
        send(pair.far(), lengths);
        world.simulation.runFor(SECOND);

        pair.near().close();
        pair.far().close();
        world.simulation.runFor(Duration.ofMillis(100));

        assertThat(List.of(pair.near().state(), pair.far().state())).containsOnly(EndpointState.CLOSED);
    }

    @Test
    void aMessageTooLongForItsReceiveFailsAfterTheEarlierOnesHaveLanded() throws FabricException {
        Pair pair = connect(Personality.SOFTWARE);
        send(pair.near(), 9000, 11);
        world.simulation.runFor(SECOND);

        pair.far().receive(World.segment(9000, 0), 0, 9000, 0);
        pair.far().receive(World.segment(10, 0), 0, 10, 1);

        assertThat(server.next().length()).isEqualTo(9000);
        assertThat(server.next().reason()).isEqualTo(Reason.MESSAGE_TOO_LONG);
        assertThat(pair.far().state()).isEqualTo(EndpointState.FAILED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"version=1", "version=2"})
    void aSlowReaderIsWaitedForBeyondTheSendersTimeOut(String version) throws FabricException {
        client = world.start("10.0.0.1", version, "timeout=1s");
        server = world.start("10.0.0.2");
        Pair pair = client.connect(server, MESSAGES);
        int[] lengths = new int[30];
        Arrays.fill(lengths, 5000);
        send(pair.near(), lengths);

        world.simulation.runFor(Duration.ofSeconds(20));

        expect(pair.far(), lengths);
    }

    @Test
    void aPeerThatStopsAnsweringIsDroppedAtTheTimeOutWithEveryOperation() throws FabricException {
        Pair pair = connect(Personality.INFINIBAND);
        send(pair.near(), 9000, 9000);
        pair.near().receive(World.segment(1, 0), 0, 1, 2);
        world.simulation.runFor(SECOND);
        server.machine.crash();

        assertThat(client.next(Duration.ofSeconds(48))).isNull();
        for (int i = 0; i < 3; i++) {
            assertThat(client.next(Duration.ofSeconds(14)).reason()).isEqualTo(Reason.TIMED_OUT);
        }
        assertThat(pair.near().failure()).hasMessageContaining("(pending: active 2)");
    }

    @ParameterizedTest
    @CsvSource({"1, 0, 0", "2, 0, 0", "1, 100s, 10", "2, 100s, 10"})
    void idlePeersSendOnlyTheirKeepalives(int version, String keepalive, int mostEach) throws FabricException {
        Pair pair = connect(Personality.INFINIBAND, "version=" + version, "keepalive=" + keepalive);
        send(pair.near(), new int[50]);
        expect(pair.far(), new int[50]);
        world.simulation.runFor(SECOND);
        List<String> events = new ArrayList<>();
        world.simulation.trace(events::add);

        world.simulation.runFor(Duration.ofSeconds(1050));

        assertThat(events.stream().filter(event -> event.contains(" posts "))).hasSizeBetween(mostEach, 2 * mostEach);
        assertThat(pair.near().state()).isEqualTo(EndpointState.CONNECTED);
    }

    @Test
    void anotherKindIsRefusedBeforeTheProgramHearsOfIt() throws FabricException {
        connect(Personality.INFINIBAND);
        Listener listener = server.fabric.connections().listen(server.at(987), EndpointOptions.of(EndpointKind.STREAM));

        Endpoint endpoint = client.fabric.connections().connect(listener.address(), client.queue, MESSAGES);

        assertThatThrownBy(endpoint::awaitConnected).hasMessageContaining("kind of endpoint");
        assertThat(endpoint.failure().reason()).isEqualTo(Reason.REJECTED);
        assertThat(listener.poll()).isNull();
    }

    @Test
    void programsThatShareAnAddressDoNotEvictEachOther() throws FabricException {
        Machine machine = world.simulation.addMachine("fd00::1");
        server = world.start(machine, ByteOrder.LITTLE_ENDIAN);
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            world.simulation.runFor(SECOND);
            Program program = world.start(machine, ByteOrder.LITTLE_ENDIAN, "version=" + (1 + i % 2));
            pairs.add(program.connect(server, MESSAGES));
            pairs.add(program.connect(server, MESSAGES));
        }

        for (Pair pair : pairs) {
            send(pair.near(), 5);
            expect(pair.far(), 5);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "peer_credits=30, peer_credits=5, 2, 5",
        "peer_credits=1, peer_credits=30, 2, 1",
        "peer_credits=4, version=1, 1, 8",
        "version=1, peer_credits=2, 1, 8"
    })
    void versionAndDepthAreNegotiated(String asking, String listening, String version, String depth)
            throws FabricException {
        client = world.start("10.0.0.1", asking);
        server = world.start("10.0.0.2", listening);

        client.connect(server, MESSAGES);

        for (Program program : List.of(client, server)) {
            assertThat(program.connections().getFirst())
                    .containsEntry("version", version)
                    .containsEntry("depth", depth);
        }
    }
}
