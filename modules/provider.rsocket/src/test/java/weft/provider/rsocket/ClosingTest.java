package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.fabric.ByteStream;
import weft.fabric.Completions;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Reason;

/** Shutdown and disconnect, message by message. */
class ClosingTest {
    private static final MemorySegment BYTES = MemorySegment.ofArray(new byte[100_000]);
    // Keepalives behind a stalled first update use up the other three control slots.
    private static final EndpointOptions BUSY = Scene.STREAM.withSetting("rsocket.keepalive", "1ms");

    @Test
    void thePeersDisconnectEndsTheWaitForAControlSlot() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(0, BUSY)) {
            peer.weft.close();
            peer.settle();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSING);
            assertThat(peer.detail("control_slots")).isEqualTo("0");

            peer.say(ScriptedPeer.DISCONNECT);
            peer.settle();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @Test
    void theDisconnectIsPostedOnceASlotIsFree() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(0, BUSY)) {
            peer.weft.close();
            peer.settle();
            peer.postReceives(10);
            peer.weft.closeAndWait();
            peer.settle();
            assertThat(peer.controlMessages()).containsExactly(ScriptedPeer.DISCONNECT);
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @Test
    void thePeersDisconnectEndsTheWaitForSends() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.weft.send(BYTES, 0, 100_000, 7);
            peer.weft.close();
            peer.settle();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSING);

            peer.say(ScriptedPeer.DISCONNECT);
            peer.settle();
            Completions batch = Completions.withCapacity(4);
            assertThat(peer.weftQueue.poll(batch)).isEqualTo(1);
            assertThat(batch.failure(0).reason()).isEqualTo(Reason.PEER_CLOSED);
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
            assertThat(peer.controlMessages()).isEmpty();
        }
    }

    @Test
    void aPeerThatDestroysItsQueuePairUnderOurDisconnectCostsNoTimeOut() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(0, Scene.STREAM)) {
            peer.weft.close();
            peer.say(ScriptedPeer.DISCONNECT);
            peer.scene.simulation.runFor(Duration.ofNanos(200_000));
            peer.vanish();
            peer.scene.settle();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @Test
    void ourOwnDisconnectCompletingEndsTheCloseThoughThePeerIsSilent() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.weft.send(BYTES, 0, 100, 0);
            peer.weft.close();
            peer.settle();
            assertThat(peer.heard).containsExactly(0x80000180, 100, ScriptedPeer.DISCONNECT);
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
        }
    }

    @Test
    void ourOwnDisconnectFailingIsNoError() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(1, Scene.STREAM)) {
            peer.weft.close();
            peer.disconnect();
            peer.weft.closeAndWait();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
            assertThat(peer.scene.simulation.nanoTime()).isLessThan(TimeUnit.SECONDS.toNanos(1));
        }
    }

    @Test
    void dataLostBeforeOurDisconnectIsAnError() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(1, Scene.STREAM)) {
            peer.weft.stream().write(BYTES, 0, 10);
            peer.weft.close();
            peer.disconnect();
            assertThatThrownBy(peer.weft::closeAndWait).hasMessageContaining("went away without closing");
        }
    }

    @Test
    void aCloseThatThePeerNeverTakesHasADeadline() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer(0, Scene.STREAM.withSetting("close_timeout", "2s"))) {
            assertThatThrownBy(peer.weft::closeAndWait).hasMessageContaining("took nothing for 2000 ms");
        }
    }

    @Test
    void nothingIsPostedAfterThePeersDisconnect() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.say(ScriptedPeer.DISCONNECT);
            peer.settle();
            peer.weft.stream().shutdownOutput();
            peer.weft.close();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.CLOSED);
            peer.settle();
            assertThat(peer.controlMessages()).isEmpty();
        }
    }

    @Test
    void aWriterWaitingForCreditWakesWithAnError() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            ByteStream stream = peer.weft.stream();
            assertThat(stream.write(BYTES, 0, 100_000)).isEqualTo(ScriptedPeer.HALF);
            peer.scene.simulation.schedule(Duration.ofSeconds(1), () -> peer.say(ScriptedPeer.DISCONNECT));
            assertThat(stream.await(ByteStream.WRITABLE, TimeUnit.SECONDS.toNanos(2)) & ByteStream.HANG_UP)
                    .isNotZero();
            assertThatThrownBy(() -> stream.write(BYTES, 0, 1)).hasMessageContaining("the peer has closed");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "output, e0000002",
        "output output, e0000002",
        "input, ''",
        "input output, e0000000",
        "output input, e0000002 e0000000",
        "peer output, e0000000",
        "output peer, e0000002",
        "output peer input, e0000002",
        "output close, e0000002 e0000000"
    })
    void shutdownsSendWhatLibrdmacmSends(String steps, String expected) throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            for (String step : steps.split(" ", -1)) {
                switch (step) {
                    case "output" -> peer.weft.stream().shutdownOutput();
                    case "input" -> peer.weft.stream().shutdownInput();
                    case "close" -> peer.weft.close();
                    default -> peer.say(ScriptedPeer.SHUTDOWN);
                }
                peer.settle();
            }
            assertThat(peer.controlMessages().stream().map(Integer::toHexString).collect(Collectors.joining(" ")))
                    .isEqualTo(expected);
        }
    }

    @Test
    void shuttingInputLeavesWritingAndPollingAlone() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            ByteStream stream = peer.weft.stream();
            stream.shutdownInput();
            assertThat(stream.read(BYTES, 0, 10)).isEqualTo(ByteStream.END);
            assertThat(stream.readiness()).isEqualTo(ByteStream.READABLE | ByteStream.WRITABLE);
            assertThat(stream.write(BYTES, 0, 10)).isEqualTo(10);
            peer.sayData(new byte[3]);
            peer.settle();
            assertThat(peer.heard).containsExactly(0x80000180, 10);
            assertThat(stream.read(BYTES, 0, 10)).isEqualTo(3);
        }
    }

    @Test
    void afterShuttingOutputReadsStillNeverBlockAndDataRaisesReadiness() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            ByteStream stream = peer.weft.stream();
            stream.shutdownOutput();
            long before = peer.scene.simulation.nanoTime();
            assertThat(stream.read(BYTES, 0, 10)).isZero();
            assertThat(stream.readiness() & ByteStream.READABLE).isZero();
            assertThat(peer.scene.simulation.nanoTime()).isEqualTo(before);
            assertThatThrownBy(() -> stream.write(BYTES, 0, 1)).hasMessageContaining("the output has been shut");
            peer.sayData(new byte[3]);
            peer.settle();
            assertThat(stream.readiness() & ByteStream.READABLE).isNotZero();
        }
    }

    @Test
    void dataBeforeADisconnectCanStillBeRead() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.sayData(Scene.pattern(40));
            peer.say(ScriptedPeer.DISCONNECT);
            peer.settle();
            peer.disconnect();
            peer.scene.settle();
            assertThat(peer.weft.state()).isEqualTo(EndpointState.DISCONNECTED);
            assertThat(Scene.readToEnd(peer.weft.stream())).isEqualTo(Scene.pattern(40));
        }
    }

    @Test
    void dataAfterThePeersShutdownIsDropped() throws IOException {
        try (ScriptedPeer peer = new ScriptedPeer()) {
            peer.say(ScriptedPeer.SHUTDOWN);
            peer.sayData(new byte[5]);
            peer.settle();
            assertThat(Scene.readToEnd(peer.weft.stream())).isEmpty();
        }
    }
}
