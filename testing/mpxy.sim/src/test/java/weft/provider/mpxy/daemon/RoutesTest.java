package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import weft.provider.mpxy.wire.Mcm;

/** What a daemon keeps for the other daemons that it has spoken to. */
class RoutesTest {
    @Test
    void peersThatComeAndGoLeaveNoRoutesBehind() throws IOException {
        try (var scene = new SimulatedScene("")) {
            SimulatedScene.Peer regular = scene.peer("10.0.0.2");
            SimulatedScene.Peer first = scene.peer("10.0.0.3");
            expectAnswer(first);
            for (int i = 0; i < 20; i++) {
                scene.simulation.runFor(Duration.ofMinutes(2));
                expectAnswer(regular);
                expectAnswer(scene.peer("10.0.1." + (i + 1)));
                assertThat(routes(scene)).as("the regular's and the newcomer's").isEqualTo(2);
            }
            expectAnswer(first);
        }
    }

    @Test
    void pastTheLimitTheOldestRouteMakesWay() throws IOException {
        try (var scene = new SimulatedScene("")) {
            SimulatedScene.Peer first = scene.peer("10.0.0.2");
            expectAnswer(first);
            for (int i = 0; i < 1030; i++) {
                expectAnswer(scene.peer("10.0." + (1 + i / 250) + "." + (1 + i % 250)));
            }
            expectAnswer(first);
            assertThat(routes(scene)).isEqualTo(1024);
        }
    }

    private static void expectAnswer(SimulatedScene.Peer peer) {
        assertThat(peer.ask(peer.message(Mcm.Op.DREQ, 7000, 1)))
                .extracting(Mcm::op)
                .containsExactly(Mcm.Op.DREP);
    }

    private static long routes(SimulatedScene scene) {
        return scene.simulation.leaks().stream()
                .filter(held -> held.startsWith(scene.machine + " route "))
                .count();
    }
}
