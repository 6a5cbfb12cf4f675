package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.scm.Scene.MESSAGE;
import static weft.provider.scm.Scene.SCRIPTED;
import static weft.provider.scm.Scene.SECOND;
import static weft.provider.scm.Scene.SERVER;
import static weft.provider.scm.Scene.bytes;
import static weft.provider.scm.Scene.message;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.ControlListener;
import weft.fabric.ConnectionEvent;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.Listener;
import weft.fabric.Reason;

/** Every socket fault, in every state, ends the connection with one event. */
class HangUpTest {
    private static final String FAULTS = "end|Connection reset|Input/output error";

    private static IOException fault(String name) {
        return name.equals("end") ? null : new SocketException(name);
    }

    private static void assertFailedOnce(Scene scene, Scene.Side side, Endpoint endpoint) {
        scene.settle();
        assertThat(side.events())
                .filteredOn(event -> event.state() != EndpointState.CONNECTED)
                .extracting(ConnectionEvent::state)
                .containsExactly(EndpointState.FAILED);
        assertThat(side.completions()).containsExactly("1 " + endpoint.failure().reason());
        assertThat(side.tap().openSockets()).isZero();
        endpoint.close();
        scene.simulation.runFor(Duration.ofMillis(50));
        assertThat(side.states()).isSubsetOf("LISTEN");
        assertThat(side.tap().timers).hasValue(0);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONN_PENDING", "REP_PENDING", "PATH_PENDING"})
    void aFaultWhileConnectingIsThatConnectsFailure(ScmState state) throws IOException {
        for (String fault : FAULTS.split("\\|", -1)) {
            try (Scene scene = new Scene()) {
                ControlListener listener = scene.silentListener(SCRIPTED.port());
                Endpoint endpoint = scene.client.connect(SCRIPTED, MESSAGE);
                endpoint.receive(bytes(8), 0, 8, 1);
                if (state != ScmState.CONN_PENDING) {
                    ControlChannel peer = scene.pickUp(listener);
                    if (state == ScmState.PATH_PENDING) {
                        peer.write(message(ScmWire.REPLY, EndpointKind.MESSAGE));
                        scene.settle();
                    }
                }
                assertThat(scene.client.states()).containsExactly(state.name());
                scene.client.tap().sockets.getFirst().breakWith(fault(fault));

                assertFailedOnce(scene, scene.client, endpoint);
                assertThat(endpoint.failure())
                        .hasMessageContainingAll("cannot connect to", "10.0.0.3:7000", fault.replace("end", "hung up"));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ACCEPTING", "ACCEPTING_DATA"})
    void aFaultBeforeTheAnswerLeavesNoTrace(ScmState state) throws IOException {
        for (String fault : FAULTS.split("\\|", -1)) {
            try (Scene scene = new Scene()) {
                Listener listener = scene.listen(MESSAGE);
                scene.dial()
                        .write(message(ScmWire.REQUEST, EndpointKind.MESSAGE)
                                .limit(state == ScmState.ACCEPTING ? 9 : 148));
                scene.settle();
                assertThat(scene.server.states()).containsExactly("LISTEN", state.name());
                scene.server.tap().sockets.getFirst().breakWith(fault(fault));
                scene.settle();

                assertThat(listener.poll()).isNull();
                assertThat(scene.server.states()).containsExactly("LISTEN");
                assertThat(scene.server.events()).isEmpty();
                assertThat(scene.server.tap().openSockets()).isZero();
                assertThat(scene.server.tap().timers).hasValue(0);
                assertThat(scene.server.fabric().counters()).containsEntry("requests_abandoned", 1L);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ACCEPTED", "CONNECTED"})
    void aFaultAfterTheAnswerFailsTheEndpoint(ScmState state) throws IOException {
        for (String fault : FAULTS.split("\\|", -1)) {
            try (Scene scene = new Scene()) {
                Listener listener = scene.listen(MESSAGE);
                ControlChannel peer = scene.dial();
                peer.write(message(ScmWire.REQUEST, EndpointKind.MESSAGE));
                Endpoint endpoint = listener.await(SECOND).accept(scene.server.queue());
                endpoint.receive(bytes(8), 0, 8, 1);
                if (state == ScmState.CONNECTED) {
                    peer.write(ScmWire.READY);
                }
                scene.settle();
                assertThat(scene.server.states()).containsExactly("LISTEN", state.name());
                scene.server.tap().sockets.getFirst().breakWith(fault(fault));

                assertFailedOnce(scene, scene.server, endpoint);
                assertThat(endpoint.failure().reason()).isEqualTo(Reason.CONNECTION_LOST);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REP_PENDING", "ACCEPTED", "CONNECTED"})
    void aFailedWriteOnTheWayToAStateFailsTheEndpoint(ScmState state) throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Scene.Side side = state == ScmState.ACCEPTED ? scene.server : scene.client;
            Endpoint endpoint = scene.client.connect(SERVER, MESSAGE);
            ConnectionRequest request = state == ScmState.REP_PENDING ? null : listener.await(SECOND);
            side.tap().writeFailure = new SocketException("Broken pipe");
            if (request != null) {
                Endpoint accepted = request.accept(scene.server.queue());
                endpoint = state == ScmState.ACCEPTED ? accepted : endpoint;
            }
            endpoint.receive(bytes(8), 0, 8, 1);

            assertFailedOnce(scene, side, endpoint);
            assertThat(endpoint.failure()).hasMessageContaining("Broken pipe");
        }
    }

    @Test
    void aClosedPortIsReportedWithItsAddress() throws IOException {
        try (Scene scene = new Scene()) {
            Endpoint endpoint = scene.client.connect(SERVER, MESSAGE);
            endpoint.receive(bytes(8), 0, 8, 1);

            assertFailedOnce(scene, scene.client, endpoint);
            assertThat(endpoint.failure().reason()).isEqualTo(Reason.NO_LISTENER);
            assertThat(endpoint.failure()).hasMessageContainingAll("10.0.0.1:7000", "nobody listens");
        }
    }

    @Test
    void aPeerThatNeverConfirmsIsGivenUp() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            scene.dial().write(message(ScmWire.REQUEST, EndpointKind.MESSAGE));
            Endpoint endpoint = listener.await(SECOND).accept(scene.server.queue());
            endpoint.receive(bytes(8), 0, 8, 1);
            scene.simulation.runFor(Duration.ofSeconds(10));

            assertFailedOnce(scene, scene.server, endpoint);
            assertThat(endpoint.failure().reason()).isEqualTo(Reason.TIMED_OUT);
        }
    }

    @Test
    void aQueuePairOutOfReachFailsTheConnect() throws IOException {
        try (Scene scene = new Scene()) {
            ControlListener listener = scene.silentListener(SCRIPTED.port());
            Endpoint endpoint = scene.client.connect(SCRIPTED, MESSAGE);
            scene.pickUp(listener).write(message(ScmWire.REPLY, EndpointKind.MESSAGE));

            assertThatThrownBy(endpoint::awaitConnected).hasMessageContaining("its queue pair is out of reach");
            assertThat(endpoint.failure().reason()).isEqualTo(Reason.UNREACHABLE);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"HDC", "HCD", "DHC", "DCH", "CHD", "CDH"})
    void hangUpDeadlineAndCloseInAnyOrderEndItOnce(String order) throws IOException {
        try (Scene scene = new Scene()) {
            scene.silentListener(SCRIPTED.port());
            Endpoint endpoint = scene.client.connect(SCRIPTED, MESSAGE.withTimeout(SECOND));
            endpoint.receive(bytes(8), 0, 8, 1);
            endpoint.send(bytes(8), 0, 8, 2);
            scene.settle();
            for (int i = 0; i < order.length(); i++) {
                switch (order.charAt(i)) {
                    case 'H' -> scene.client.tap().sockets.getFirst().breakWith(null);
                    case 'D' -> scene.simulation.runFor(SECOND);
                    default -> endpoint.close();
                }
            }
            scene.settle();

            assertThat(scene.client.events())
                    .filteredOn(event -> event.state() != EndpointState.CLOSING)
                    .hasSize(1);
            assertThat(scene.client.completions())
                    .extracting(line -> line.charAt(0))
                    .containsExactlyInAnyOrder('1', '2');
            assertThat(scene.client.list()).isEmpty();
            assertThat(scene.client.tap().openSockets()).isZero();
            assertThatThrownBy(endpoint::closeAndWait).hasCause(endpoint.failure());
        }
    }

    @Test
    void aRejectionThatComesWithTheHangUpKeepsItsData() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Endpoint endpoint = scene.client.connect(SERVER, MESSAGE);
            listener.await(SECOND).reject(new byte[] {4, 2});
            scene.settle();

            assertThat(endpoint.failure().reason()).isEqualTo(Reason.REJECTED);
            assertThat(endpoint.peerPrivateData()).containsExactly(4, 2);
        }
    }

    @Test
    void theConfirmationAndTheDisconnectMayShareARead() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            ControlChannel peer = scene.dial();
            peer.write(message(ScmWire.REQUEST, EndpointKind.MESSAGE));
            listener.await(SECOND).accept(scene.server.queue());
            peer.write(ScmWire.READY, ScmWire.DISCONNECT);
            peer.close();
            scene.settle();

            assertThat(scene.server.events())
                    .extracting(ConnectionEvent::state)
                    .containsExactly(EndpointState.CONNECTED, EndpointState.DISCONNECTED);
        }
    }

    @Test
    void acceptingAWithdrawnRequestFailsCleanly() throws IOException {
        try (Scene scene = new Scene()) {
            Listener listener = scene.listen(MESSAGE);
            Endpoint impatient = scene.client.connect(SERVER, MESSAGE);
            ConnectionRequest request = listener.await(SECOND);
            impatient.close();
            scene.settle();
            Endpoint endpoint = request.accept(scene.server.queue());
            endpoint.receive(bytes(8), 0, 8, 1);

            assertFailedOnce(scene, scene.server, endpoint);
            assertThat(endpoint.failure()).hasMessageContaining("withdrawn");
            scene.connect(listener);
        }
    }
}
