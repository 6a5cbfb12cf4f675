package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.Access;
import weft.device.sim.Personality;
import weft.fabric.ByteStream;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Reason;
import weft.fabric.Region;

/** Two Weft ends, on each kind of adapter. */
class StreamTest {
    private static final byte[] HELLO = Scene.pattern(5000);

    @ParameterizedTest
    @EnumSource
    void carriesMoreThanTheRingHolds(Personality personality) throws Exception {
        try (Scene scene = new Scene(1, personality)) {
            Scene.Pair pair = scene.connect(Scene.STREAM);
            byte[] bytes = Scene.pattern(1_300_001);
            assertThat(scene.transfer(pair.client().stream(), pair.server().stream(), bytes, 100_003))
                    .isEqualTo(bytes);
        }
    }

    @Test
    void sequenceNumbersWrap() throws Exception {
        try (Scene scene = new Scene(2, Personality.SOFTWARE)) {
            Scene.Pair pair = scene.connect(Scene.STREAM);
            byte[] bytes = Scene.pattern(70_000);
            assertThat(scene.transfer(pair.client().stream(), pair.server().stream(), bytes, 1))
                    .isEqualTo(bytes);
        }
    }

    @ParameterizedTest
    @EnumSource
    void closingAtOnceWaitsForNoTimeOut(Personality personality) throws Exception {
        for (long seed = 0; seed < 50; seed++) {
            try (Scene scene = new Scene(seed, personality)) {
                Scene.Pair pair = scene.connect(Scene.STREAM);
                long start = scene.simulation.nanoTime();
                pair.client().endpoint().close();
                scene.simulation.runFor(Duration.ofNanos(seed * 500));
                pair.server().endpoint().closeAndWait();
                pair.client().endpoint().closeAndWait();
                assertThat(scene.simulation.nanoTime() - start).isLessThan(20_000_000);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void shuttingOutputDeliversTheDataThenTheEndAndReadingGoesOn(Personality personality) throws Exception {
        try (Scene scene = new Scene(3, personality)) {
            Scene.Pair pair = scene.connect(Scene.STREAM);
            ByteStream client = pair.client().stream();
            assertThat(pair.client().endpoint().send(MemorySegment.ofArray(HELLO), 0, HELLO.length, 1))
                    .isTrue();
            client.shutdownOutput();
            assertThat(Scene.readToEnd(pair.server().stream())).isEqualTo(HELLO);

            byte[] answer = Scene.pattern(700_000);
            assertThat(scene.transfer(pair.server().stream(), client, answer, 999))
                    .isEqualTo(answer);
            pair.server().endpoint().close();
            assertThat(Scene.readToEnd(client)).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource
    void bothShuttingOutputAtOnceLoseNothing(Personality personality) throws Exception {
        try (Scene scene = new Scene(4, personality)) {
            Scene.Pair pair = scene.connect(Scene.STREAM);
            for (Scene.Side side : List.of(pair.client(), pair.server())) {
                side.endpoint().send(MemorySegment.ofArray(HELLO), 0, HELLO.length, 1);
                side.stream().shutdownOutput();
            }
            for (Scene.Side side : List.of(pair.client(), pair.server())) {
                assertThat(Scene.readToEnd(side.stream())).isEqualTo(HELLO);
                scene.settle();
                assertThat(side.endpoint().state()).isEqualTo(EndpointState.DISCONNECTED);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aKilledPeerIsAnErrorAfterItsData(Personality personality) throws Exception {
        try (Scene scene = new Scene(5, personality)) {
            Scene.Pair pair = scene.connect(Scene.STREAM);
            pair.client().endpoint().send(MemorySegment.ofArray(HELLO), 0, HELLO.length, 1);
            scene.settle();
            scene.clientMachine.kill();
            scene.abandon(pair.client().fabric());
            scene.settle();

            byte[] buffer = new byte[HELLO.length];
            ByteStream server = pair.server().stream();
            assertThat(server.read(MemorySegment.ofArray(buffer), 0, buffer.length))
                    .isEqualTo(HELLO.length);
            assertThat(buffer).isEqualTo(HELLO);
            assertThatThrownBy(() -> server.read(MemorySegment.ofArray(buffer), 0, 1))
                    .isInstanceOfSatisfying(
                            FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.CONNECTION_LOST));
        }
    }

    @Test
    void aKeepaliveFindsACrashedHost() throws Exception {
        try (Scene scene = new Scene(6, Personality.INFINIBAND)) {
            Scene.Pair pair = scene.connect(Scene.STREAM.withSetting("rsocket.keepalive", "10s"));
            scene.simulation.runFor(Duration.ofSeconds(95));
            assertThat(pair.server().stream().readiness()).isEqualTo(ByteStream.WRITABLE);
            scene.clientMachine.crash();
            scene.abandon(pair.client().fabric());
            scene.simulation.runFor(Duration.ofSeconds(60));
            assertThat(pair.server().endpoint().state()).isEqualTo(EndpointState.FAILED);
        }
    }

    @ParameterizedTest
    @EnumSource
    void mappedWritesLandBeforeLaterStreamBytes(Personality personality) throws Exception {
        try (Scene scene = new Scene(7, personality)) {
            Scene.Pair pair = scene.connect(Scene.STREAM.withSetting("rsocket.iomap_size", "1"));
            Region region = pair.server().fabric().allocate(HELLO.length, Access.REMOTE_WRITE);
            MappedWrites target = pair.server().endpoint().mappedWrites();
            // More mappings than sequence credits: each must give its credit back.
            for (int i = 0; i < 500; i++) {
                target.unmap(1000);
                target.map(region, 1000);
                scene.transfer(pair.server().stream(), pair.client().stream(), new byte[1], 1);
            }
            assertThatThrownBy(() -> target.map(region, 0)).hasMessageContaining("table of 1 is full");

            MappedWrites writer = pair.client().endpoint().mappedWrites();
            assertThatThrownBy(() -> writer.write(MemorySegment.ofArray(HELLO), 0, 1, 999))
                    .hasMessageContaining("mapped nothing there");
            assertThat(writer.write(MemorySegment.ofArray(HELLO), 0, HELLO.length, 1000))
                    .isEqualTo(HELLO.length);
            scene.transfer(pair.client().stream(), pair.server().stream(), new byte[1], 1);
            assertThat(region.segment().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(HELLO);
        }
    }
}
