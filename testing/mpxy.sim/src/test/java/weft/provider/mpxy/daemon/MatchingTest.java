package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.sim.Hazard;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixStatus;

/** Which listener or connection a datagram belongs to, and what is said when there is none. */
class MatchingTest {
    private static final int PORT = 7000;

    private SimulatedScene scene;
    private SimulatedScene.Peer peer;

    private void start(String config) throws IOException {
        scene = new SimulatedScene(config);
        peer = scene.peer("10.0.0.2");
    }

    @AfterEach
    void stop() {
        scene.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aRequestFindsItsListenerInAnyClient(int owner) throws IOException {
        start("");
        List<RawClient> clients = scene.clients(3);
        for (int i = 0; i < 3; i++) {
            clients.get(i).listen(i == owner ? PORT : PORT + 1 + i);
        }
        clients.get((owner + 1) % 3).close();

        assertThat(peer.ask(peer.request(PORT, 1))).isEmpty();
        assertThat(clients.get(owner).events).extracting(MixEvent::op).containsExactly(MixOp.CM_REQ);
        assertThat(clients.get((owner + 2) % 3).events).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0,false", "1,false", "2,false", "0,true", "1,true", "2,true"})
    void aDuplicateThatAnyClientKnowsIsNeitherRejectedNorRaisedAgain(int owner, boolean portIsAnothers)
            throws IOException {
        start("");
        List<RawClient> clients = scene.clients(3);
        clients.get(owner).listen(PORT);
        Mcm request = peer.request(PORT, 1);
        peer.ask(request);
        clients.get(owner).idOf(Mix.request(MixOp.LISTEN_FREE, PORT));
        if (portIsAnothers) {
            clients.get((owner + 2) % 3).listen(PORT);
        }

        assertThat(peer.ask(request)).isEmpty();
        assertThat(scene.count(DaemonCounter.CM_ERR_REQ_DUP)).isOne();
        assertThat(clients.stream().flatMap(client -> client.events.stream())).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void aRequestForAnUnusedPortIsRejectedWithItsEndsSwapped(int clients) throws IOException {
        start("");
        for (RawClient client : scene.clients(clients)) {
            client.listen(0);
        }
        Mcm request = peer.message(Mcm.Op.REQ, PORT, 1);
        assertThat(peer.ask(request)).singleElement().satisfies(answer -> {
            assertThat(answer.op()).isEqualTo(Mcm.Op.REJ_CM);
            assertThat(answer.source()).isEqualTo(request.target());
            assertThat(answer.target()).isEqualTo(request.source());
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void anUnmatchedDisconnectReplyIsCountedAsADuplicate(int clients) throws IOException {
        start("");
        scene.clients(clients);
        assertThat(peer.ask(peer.message(Mcm.Op.DREP, PORT, 1))).isEmpty();
        assertThat(scene.count(DaemonCounter.CM_ERR_DREP_DUP)).isOne();
        assertThat(peer.ask(peer.message(Mcm.Op.REJ_CM, PORT, 1))).isEmpty();
        assertThat(peer.ask(peer.message(Mcm.Op.DREQ, PORT, 1)))
                .extracting(Mcm::op)
                .containsExactly(Mcm.Op.DREP);
        assertThat(peer.ask(peer.message(Mcm.Op.REP, PORT, 1)))
                .extracting(Mcm::op)
                .containsExactly(Mcm.Op.REJ_CM);
    }

    @Test
    void aRequestWithoutALookUpNeverReachesTheClient() throws IOException {
        start("");
        RawClient client = scene.client();
        client.listen(PORT);
        assertThat(peer.ask(peer.message(Mcm.Op.REQ, PORT, 1)))
                .extracting(Mcm::op)
                .containsExactly(Mcm.Op.REJ_CM);
        assertThat(client.events).isEmpty();
    }

    @Test
    void peersThatDifferOnlyInAddressOrAttemptAreNotConfused() throws IOException {
        start("");
        RawClient client = scene.client();
        client.listen(PORT);
        Mcm request = peer.request(PORT, 1);
        peer.ask(request);
        // From another address it is no duplicate, but a request whose ticket has been used.
        assertThat(scene.peer("10.0.0.3").ask(request)).extracting(Mcm::op).containsExactly(Mcm.Op.REJ_CM);
        assertThat(scene.count(DaemonCounter.CM_ERR_REQ_DUP)).isZero();
        assertThat(client.events).hasSize(1);

        peer.ask(peer.message(Mcm.Op.DREQ, PORT, 1));
        peer.ask(peer.request(PORT, 2));
        client.events.clear();
        peer.ask(peer.message(Mcm.Op.DREQ, PORT, 1));
        peer.ask(request);
        assertThat(client.events).isEmpty();
    }

    @Test
    void aRepeatedRequestGetsTheSameRejectionWithItsData() throws IOException {
        start("");
        RawClient client = scene.client();
        client.listen(PORT);
        Mcm request = peer.request(PORT, 1);
        peer.ask(request);
        client.say(
                MixChannel.EVENT, MixOp.CM_REJECT, client.expect(MixOp.CM_REQ).connection(), client.createPair());

        assertThat(peer.ask(request)).hasSize(2).allSatisfy(answer -> {
            assertThat(answer.op()).isEqualTo(Mcm.Op.REJ_USER);
            assertThat(answer.data()).containsExactly(MixOp.CM_REJECT.code);
        });
        assertThat(client.events).isEmpty();
    }

    @Test
    void theListsShowEachListenerAndConnectionOnceUnderItsClient() throws IOException {
        start("log_level 2");
        assertThat(scene.daemon.lists()).isEmpty();
        List<RawClient> clients = scene.clients(2);
        clients.get(0)
                .connect(
                        clients.get(0).createPair(),
                        clients.get(1),
                        clients.get(1).createPair());
        clients.get(0).listen(PORT);

        assertThat(scene.daemon.lists())
                .extracting(row -> row.get("client") + " " + row.get("what") + " " + row.get("state"))
                .containsExactly(
                        "1 client null",
                        "1 listener LISTEN",
                        "1 connection CONNECTED",
                        "2 client null",
                        "2 listener LISTEN",
                        "2 connection CONNECTED");
        Map<String, ?> near = scene.daemon.lists().get(2);
        Map<String, ?> far = scene.daemon.lists().get(5);
        assertThat(near.get("local")).isEqualTo(far.get("remote"));
        assertThat(near.get("qp")).isEqualTo(far.get("peer_qp")).isNotEqualTo(near.get("peer_qp"));

        scene.log.clear();
        peer.ask(peer.message(Mcm.Op.RTU, 9, 1));
        assertThat(scene.log).hasSize(7).anyMatch(line -> line.contains(":" + PORT));
    }

    @ParameterizedTest
    @CsvSource({"0,0", "2,1"})
    void missesAreAllCountedAndDumpedAtMostOnceASecond(int level, int dumps) throws IOException {
        start("log_level " + level);
        for (int i = 0; i < 10_000; i++) {
            peer.send(peer.message(Mcm.Op.RTU, PORT, i));
        }
        peer.listenFor(Duration.ofMillis(50));
        assertThat(scene.count(DaemonCounter.CM_ERR_NO_MATCH)).isEqualTo(10_000);
        assertThat(scene.log).hasSize(dumps);
        peer.listenFor(Duration.ofSeconds(1));
        peer.ask(peer.message(Mcm.Op.RTU, PORT, 0));
        assertThat(scene.log).hasSize(2 * dumps);
    }

    @Test
    void lostRequestsAreRepeatedAtDoublingGapsAndThenLoggedWithTheirCount() throws IOException {
        start("mcm_retry_count 3");
        RawClient client = scene.client();
        int connection = client.lookUp(scene.machine.address(), scene.client().listen(PORT));
        scene.simulation.inject(Hazard.LOST_DATAGRAMS, 100);
        client.say(MixChannel.OPERATION, MixOp.CM_REQ, connection, client.createPair());
        expectTimeOut(client, DaemonCounter.CM_REQ_OUT, 4000);
        assertThat(scene.log)
                .singleElement()
                .asString()
                .contains("3 REQs", "between 10.0.0.1:", "and 10.0.0.1:" + PORT);
    }

    @Test
    void lostConfirmationsEndInATimeOutOnBothSides() throws IOException {
        start("mcm_retry_count 3");
        RawClient server = scene.client();
        RawClient client = scene.client();
        client.say(
                MixChannel.OPERATION,
                MixOp.CM_REQ,
                client.lookUp(scene.machine.address(), server.listen(PORT)),
                client.createPair());
        server.say(
                MixChannel.OPERATION,
                MixOp.CM_ACCEPT,
                server.expect(MixOp.CM_REQ).connection(),
                server.createPair());
        client.expect(MixOp.CM_REP);
        expectTimeOut(server, DaemonCounter.CM_REP_OUT, 2000);
        assertThat(CloseReason.of(client.expect(MixOp.CM_DISC).content())).isEqualTo(CloseReason.TIMED_OUT);
        assertThat(scene.log).singleElement().asString().contains("3 REPs");
    }

    private void expectTimeOut(RawClient client, DaemonCounter sent, long firstMillis) {
        long start = scene.simulation.nanoTime();
        List<Long> millis = new ArrayList<>();
        for (long count = 2; count <= 3; count++) {
            long wanted = count;
            scene.await(() -> scene.count(sent) == wanted);
            millis.add(Math.round((scene.simulation.nanoTime() - start) / 1e6));
        }
        assertThat(client.expect(MixOp.CM_EVENT).status()).isEqualTo(MixStatus.ETIMEDOUT);
        millis.add(Math.round((scene.simulation.nanoTime() - start) / 1e6));
        assertThat(millis).containsExactly(firstMillis, 3 * firstMillis, 7 * firstMillis);
        assertThat(scene.count(sent)).isEqualTo(3);
        assertThat(scene.count(DaemonCounter.CM_TIMEOUT_EVENT)).isOne();
    }
}
