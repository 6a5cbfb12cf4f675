package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.SECOND;
import static weft.provider.scm.Scene.bytes;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.sim.Hazard;
import weft.device.sim.Personality;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;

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
    void aCloseWaitsForTheReceivesOfSendsThatCompletedAtOnce(Personality personality) throws IOException {
        try (Scene scene = new Scene(1, personality)) {
            Scene.Pair pair = scene.connect(scene.listen(MESSAGE));
            pair.client().send(bytes(8), 0, 8, 1);
            assertThat(scene.client.completions()).containsExactly("1 SENT");
            pair.client().close();
            scene.simulation.runFor(SECOND);
            assertThat(pair.client().state()).isEqualTo(EndpointState.CLOSING);

            pair.server().receive(bytes(8), 0, 8, 1);
            pair.server().receive(bytes(8), 0, 8, 2);
            pair.client().closeAndWait();
            scene.settle();
            assertThat(scene.server.completions()).containsExactly("1 RECEIVED", "2 END");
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
