package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.bytes;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.sim.Hazard;
import weft.device.sim.Personality;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.provider.support.reliable.HeldMessages;

class CloseTest {
    @ParameterizedTest
    @EnumSource(Personality.class)
    void twoSidesThatCloseWithSendsPendingWaitForNoTimeOut(Personality personality) throws IOException {
        try (Scene scene = new Scene(1, personality)) {
            Scene.Pair pair = scene.connect(scene.listen(MESSAGE));
            for (Endpoint endpoint : List.of(pair.client(), pair.server())) {
                endpoint.send(bytes(8), 0, 8, 1);
                while (endpoint.send(bytes(1000), 0, 1000, 2)) {}
                endpoint.close();
            }
            scene.settle();

            assertThat(List.of(pair.client().state(), pair.server().state())).containsOnly(EndpointState.CLOSED);
        }
    }

    @ParameterizedTest
    @EnumSource(Personality.class)
    void aCloseWaitsOnlyForWhatThePeerCannotHold(Personality personality) throws IOException {
        int length = HeldMessages.CONNECTION_BYTES * 2 / 5; // The peer can hold two of these, but not three.
        try (Scene scene = new Scene(1, personality)) {
            Scene.Pair pair = scene.connect(scene.listen(MESSAGE));
            for (int i = 0; i < 3; i++) {
                pair.client().send(bytes(length + i), 0, length + i, i);
            }
            pair.client().close();
            scene.simulation.runFor(Duration.ofSeconds(1));
            assertThat(pair.client().state()).isEqualTo(EndpointState.CLOSING);

            for (int i = 0; i < 3; i++) {
                MemorySegment target = bytes(length + 2);
                pair.server().receive(target, 0, length + 2, i);
                pair.client().closeAndWait();
                scene.settle();
                assertThat(scene.server.completions()).containsExactly(i + " RECEIVED");
                assertThat(target.asSlice(0, length + i).mismatch(bytes(length + i)))
                        .isEqualTo(-1);
            }
            pair.server().receive(bytes(8), 0, 8, 3);
            assertThat(scene.server.completions()).containsExactly("3 END");
        }
    }

    @Test
    void aSendThatThePeerTookBeforeClosingSucceedsWithoutItsAcknowledgement() throws IOException {
        for (int seed = 0; seed < 60; seed++) {
            try (Scene scene = new Scene(seed, Personality.INFINIBAND)) {
                Scene.Pair pair = scene.connect(scene.listen(MESSAGE));
                scene.simulation.inject(Hazard.LOST_ACKNOWLEDGEMENTS);
                pair.server().receive(bytes(1000), 0, 1000, 1);
                pair.client().send(bytes(1000), 0, 1000, 1);
                pair.client().send(bytes(1000), 0, 1000, 2);
                scene.server.queue().await(Completions.withCapacity(1), Long.MAX_VALUE);
                pair.server().close();
                scene.settle();

                assertThat(scene.client.completions()).as("seed " + seed).containsExactly("1 SENT", "2 PEER_CLOSED");
            }
        }
    }
}
