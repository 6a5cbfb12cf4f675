package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.scm.Scene.DATAGRAM;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.SCRIPTED;
import static weft.provider.scm.Scene.SECOND;
import static weft.provider.scm.Scene.SERVER;
import static weft.provider.scm.Scene.bytes;
import static weft.provider.scm.Scene.message;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.ControlListener;
import weft.device.sim.Personality;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;

class DatagramTest {
    private static long sourceOfNext(Scene scene, Scene.Side side) {
        scene.settle();
        Completions batch = Completions.withCapacity(1);
        assertThat(side.queue().poll(batch)).isOne();
        assertThat(batch.kind(0)).isEqualTo(CompletionKind.RECEIVED);
        return batch.source(0);
    }

    @ParameterizedTest
    @EnumSource(Personality.class)
    void anExchangeReleasesItsSocketAndKeepsItsPrivateData(Personality personality) throws IOException {
        byte[] ours = bytes(68).toArray(ValueLayout.JAVA_BYTE);
        byte[] theirs = ours.clone();
        theirs[67]++;
        try (Scene scene = new Scene(3, personality)) {
            DatagramEndpoint far = scene.server.bind(7000, DATAGRAM.withPrivateData(theirs));
            DatagramEndpoint near = scene.client.bind(7001, DATAGRAM.withPrivateData(ours));
            DatagramEndpoint.Peer peer = near.resolve(SERVER, SECOND);
            MemorySegment arrived = MemorySegment.ofArray(new byte[100]);
            far.receive(arrived, 0, 100, 1);
            near.send(peer, bytes(100), 0, 100, 2);
            DatagramEndpoint.Peer sender = far.peer(sourceOfNext(scene, scene.server));

            assertThat(arrived.mismatch(bytes(100))).isEqualTo(-1);
            assertThat(peer.privateData()).isEqualTo(theirs);
            assertThat(sender.privateData()).isEqualTo(ours);
            assertThat(sender.address()).isEqualTo(near.localAddress());
            for (Scene.Side side : List.of(scene.client, scene.server)) {
                assertThat(side.states()).containsExactly("LISTEN", "RELEASED");
                assertThat(side.tap().openSockets()).isZero();
                assertThat(side.events()).isEmpty();
            }

            assertThat(scene.client.completions()).containsExactly("2 SENT");
            near.receive(arrived, 0, 100, 3);
            far.send(sender, bytes(5), 0, 5, 4);
            assertThat(sourceOfNext(scene, scene.client)).isEqualTo(peer.id());
        }
    }

    @Test
    void closingAReleasedPeerLeavesLaterConnectionsAlone() throws IOException {
        try (Scene scene = new Scene()) {
            scene.server.bind(7001, DATAGRAM);
            DatagramEndpoint.Peer peer = scene.client.bind(0, DATAGRAM).resolve(SERVER.withPort(7001), SECOND);
            peer.awaitResolved();
            Scene.Pair later = scene.connect(scene.listen(MESSAGE));
            peer.close();
            peer.close();
            scene.settle();

            assertThat(later.client().state()).isEqualTo(EndpointState.CONNECTED);
            assertThat(scene.client.states()).containsExactly("LISTEN", "CONNECTED");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void oneSilentPeerTimesOutAlone(int silent) throws IOException {
        try (Scene scene = new Scene()) {
            ControlListener mute = scene.silentListener(SCRIPTED.port());
            DatagramEndpoint near = scene.client.bind(0, DATAGRAM);
            List<DatagramEndpoint.Peer> peers = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                scene.server.bind(7000 + i, DATAGRAM).receive(bytes(8), 0, 8, i);
                peers.add(near.resolve(i == silent ? SCRIPTED : SERVER.withPort(7000 + i), SECOND));
                near.send(peers.get(i), bytes(8), 0, 8, i);
            }
            ControlChannel late = scene.pickUp(mute);
            assertThat(scene.server.completions())
                    .as("not held up by the silent one")
                    .hasSize(2);

            assertThatThrownBy(peers.get(silent)::awaitResolved).hasMessageContainingAll("10.0.0.3:7000", "1000 ms");
            late.writeQuietly(ScmWire.HEARD);
            scene.simulation.runFor(SECOND);
            List<String> expected = new ArrayList<>(List.of("0 SENT", "1 SENT", "2 SENT"));
            expected.set(silent, silent + " TIMED_OUT");
            assertThat(scene.client.completions()).isEqualTo(expected);
            assertThat(scene.client.states()).containsExactly("LISTEN", "RELEASED", "RELEASED");
            assertThat(scene.client.tap().openSockets()).isZero();
            assertThat(near.peer(peers.get(silent).id())).isNull();
            assertThat(scene.client.fabric().counters()).containsEntry("peers_failed", 1L);

            near.send(peers.get((silent + 1) % 3), bytes(8), 0, 8, 9);
            scene.settle();
            assertThat(scene.client.completions()).containsExactly("9 SENT");
        }
    }

    @Test
    void eachRequestHasItsOwnDeadline() throws IOException {
        try (Scene scene = new Scene()) {
            ControlListener mute = scene.silentListener(SCRIPTED.port());
            DatagramEndpoint near = scene.client.bind(0, DATAGRAM);
            DatagramEndpoint.Peer patient = near.resolve(SCRIPTED, Duration.ofSeconds(5));
            ControlChannel answering = scene.pickUp(mute);
            assertThatThrownBy(near.resolve(SCRIPTED, SECOND)::awaitResolved).hasMessageContaining("no answer");

            answering.write(message(ScmWire.REPLY, EndpointKind.DATAGRAM, (byte) 7));
            patient.awaitResolved();
            assertThat(patient.privateData()).containsExactly(7);
        }
    }

    @Test
    void aConfirmationThatComesWithTheHangUpCounts() throws IOException {
        try (Scene scene = new Scene()) {
            scene.server.bind(7000, DATAGRAM);
            ControlChannel confirming = scene.dial();
            confirming.write(message(ScmWire.REQUEST, EndpointKind.DATAGRAM));
            scene.settle();
            assertThat(scene.server.states()).containsExactly("LISTEN", "ACCEPTED");
            confirming.write(ScmWire.READY);
            confirming.close();
            scene.settle();

            assertThat(scene.server.states()).containsExactly("LISTEN", "RELEASED");
        }
    }

    @Test
    void aPeerThatNeverConfirmsIsForgotten() throws IOException {
        try (Scene scene = new Scene()) {
            scene.server.bind(7000, DATAGRAM);
            scene.dial().write(message(ScmWire.REQUEST, EndpointKind.DATAGRAM));
            scene.simulation.runFor(Duration.ofSeconds(11));

            assertThat(scene.server.states()).containsExactly("LISTEN");
            assertThat(scene.server.tap().openSockets()).isZero();
        }
    }

    @Test
    void closingTheEndpointEndsEachPendingRequest() throws IOException {
        try (Scene scene = new Scene()) {
            scene.silentListener(SCRIPTED.port());
            DatagramEndpoint near = scene.client.bind(0, DATAGRAM);
            List<DatagramEndpoint.Peer> peers = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                peers.add(near.resolve(SCRIPTED, Duration.ofMinutes(1)));
                near.send(peers.get(i), bytes(8), 0, 8, 5);
            }
            scene.settle();
            near.close();

            assertThat(scene.client.completions()).hasSize(100).containsOnly("5 CLOSED");
            peers.forEach(peer -> assertThatThrownBy(peer::awaitResolved).hasMessageContaining("closed"));
            scene.simulation.runFor(Duration.ofMillis(50));
            assertThat(scene.client.tap().openSockets()).isZero();
            assertThat(scene.client.tap().timers).hasValue(0);
            assertThat(scene.client.list()).isEmpty();
        }
    }

    @Test
    void aFullEndpointForgetsCallersThatHaveFallenSilent() throws IOException {
        try (Scene scene = new Scene()) {
            DatagramEndpoint far = scene.server.bind(7000, DATAGRAM.withSetting("max_peers", "2"));
            DatagramEndpoint talker = scene.client.bind(0, DATAGRAM);
            DatagramEndpoint.Peer server = talker.resolve(SERVER, SECOND);
            scene.client.bind(0, DATAGRAM).resolve(SERVER, SECOND).awaitResolved();
            server.awaitResolved();
            DatagramEndpoint late = scene.client.bind(0, DATAGRAM);
            assertThatThrownBy(late.resolve(SERVER, SECOND)::awaitResolved).hasMessageContaining("turned");

            scene.simulation.runFor(Duration.ofMinutes(1));
            far.receive(bytes(1), 0, 1, 0);
            talker.send(server, bytes(1), 0, 1, 0);
            long talkersId = sourceOfNext(scene, scene.server);
            late.resolve(SERVER, SECOND).awaitResolved();
            assertThat(far.peer(talkersId)).isNotNull();
        }
    }

    @Test
    void peersBeyondTheLimitAreRefused() throws IOException {
        try (Scene scene = new Scene()) {
            scene.server.bind(7000, DATAGRAM.withSetting("max_peers", "1"));
            scene.client.bind(0, DATAGRAM).resolve(SERVER, SECOND).awaitResolved();
            DatagramEndpoint second = scene.client.bind(0, DATAGRAM.withSetting("max_peers", "1"));
            DatagramEndpoint.Peer refused = second.resolve(SERVER, SECOND);

            assertThatThrownBy(() -> second.resolve(SERVER, SECOND)).hasMessageContaining("max_peers");
            assertThatThrownBy(refused::awaitResolved).hasMessageContaining("turned the request away");
        }
    }
}
