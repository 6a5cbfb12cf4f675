package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.SCRIPTED;
import static weft.provider.scm.Scene.SECOND;
import static weft.provider.scm.Scene.SERVER;
import static weft.provider.scm.Scene.bytes;
import static weft.provider.scm.Scene.isHungUp;
import static weft.provider.scm.Scene.message;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.ControlListener;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.Listener;

class ListenerTest {
    @Test
    void runningOutOfDescriptorsNeitherSpinsNorKillsTheListener() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Scene.Pair old = scene.connect(listener);
            Tap tap = scene.server.tap();
            tap.acceptTries.set(0);
            tap.acceptFailure = () -> new IOException("Too many open files");
            Endpoint waiting = scene.client.connect(SERVER, MESSAGE);
            old.server().receive(bytes(8), 0, 8, 1);
            old.client().send(bytes(8), 0, 8, 2);

            scene.simulation.runUntil(() -> tap.acceptTries.get() > 100, SECOND);
            assertThat(tap.acceptTries.get()).isBetween(9, 11);
            assertThat(scene.server.completions()).containsExactly("1 RECEIVED");

            tap.acceptFailure = () -> null;
            listener.await(SECOND).accept(scene.server.queue());
            waiting.awaitConnected();
        }
    }

    @Test
    void oneFailedAcceptDoesNotHoldUpTheRest() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Queue<IOException> failures =
                    new ArrayDeque<>(List.of(new IOException("Software caused connection abort")));
            scene.server.tap().acceptFailure = failures::poll;
            scene.client.connect(SERVER, MESSAGE);
            scene.settle();

            assertThat(listener.poll()).isNotNull();
            assertThat(scene.server.fabric().counters()).containsEntry("accepts_failed", 1L);
        }
    }

    @ParameterizedTest
    @CsvSource({"1,0,2", "1,7,2", "1,10,2", "3,2,4", "17,69,18", "16,-1,18", "32,0,148", "63,3,148", "96,2,148"})
    void aMalformedRequestLosesItsOwnSocketAtOnce(int at, byte value, int bytesNeeded) throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Scene.Pair bystanders = scene.connect(listener);
            ControlChannel bad = scene.dial();
            bad.write(message(ScmWire.REQUEST, EndpointKind.MESSAGE)
                    .put(at, value)
                    .limit(bytesNeeded));
            scene.settle();

            assertThat(isHungUp(bad)).isTrue();
            assertThat(scene.server.fabric().counters()).containsEntry("requests_malformed", 1L);
            assertThat(listener.poll()).isNull();
            assertThat(bystanders.server().state()).isEqualTo(EndpointState.CONNECTED);
            scene.connect(listener);
        }
    }

    @Test
    void bytesBeyondTheRequestAreAFault() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            ControlChannel bad = scene.dial();
            bad.write(ByteBuffer.allocate(ScmWire.HEADER + 2)
                    .put(message(ScmWire.REQUEST, EndpointKind.MESSAGE))
                    .clear());
            scene.settle();

            assertThat(isHungUp(bad)).isTrue();
            assertThat(listener.poll()).isNull();
        }
    }

    @Test
    void slowAndSilentPeersHoldUpNobody() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            ControlChannel silent = scene.dial();
            ControlChannel stuck = scene.dial();
            ControlChannel slow = scene.dial();
            scene.dial().close(); // A port scanner.
            ByteBuffer request = message(ScmWire.REQUEST, EndpointKind.MESSAGE, (byte) 42);
            for (int i = 0; i < request.limit(); i++) {
                assertThat(listener.poll()).isNull();
                slow.write(request.slice(i, 1));
                if (i < 100) {
                    stuck.write(request.slice(i, 1));
                }
                if (i == 50) {
                    scene.connect(listener);
                }
                scene.simulation.runFor(Duration.ofMillis(60));
            }
            assertThat(listener.poll().privateData()).containsExactly(42);
            assertThat(List.of(isHungUp(silent), isHungUp(stuck))).containsOnly(false);

            scene.simulation.runFor(Duration.ofMillis(1200)); // Ten seconds from the start, whatever came since.
            assertThat(List.of(isHungUp(silent), isHungUp(stuck))).containsOnly(true);
            assertThat(isHungUp(slow)).isFalse();
            assertThat(scene.server.fabric().counters())
                    .containsEntry("requests_timed_out", 2L)
                    .containsEntry("requests_abandoned", 1L);
        }
    }

    @Test
    void theOldestSilentSocketMakesWay() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE.withSetting("scm.max_accepting", "2"));
            List<ControlChannel> silent = List.of(scene.dial(), scene.dial());
            scene.connect(listener);
            scene.settle();

            assertThat(silent).map(Scene::isHungUp).containsExactly(true, false);
        }
    }

    @Test
    void theConnectorPacesItsHandshakes() throws IOException {
        try (Scene scene = new Scene()) {
            ControlListener stalled = scene.silentListener(SCRIPTED.port());
            for (int i = 0; i < 600; i++) {
                scene.client.connect(SCRIPTED, MESSAGE);
            }
            scene.settle();
            assertThat(scene.client.tap().sockets).hasSize(512);
            scene.connect(scene.listen(MESSAGE)); // Another listener has a line of its own.

            scene.pickUp(stalled).close();
            scene.settle();
            assertThat(scene.client.tap().sockets).hasSize(514);
        }
    }

    @Test
    void aProgramMayGatherMoreRequestsThanThePaceBeforeItAnswers() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            for (int i = 0; i < 600; i++) {
                scene.client.connect(SERVER, MESSAGE);
            }
            for (int i = 0; i < 600; i++) {
                assertThat(listener.await(SECOND)).as("request " + i).isNotNull();
            }
        }
    }
}
