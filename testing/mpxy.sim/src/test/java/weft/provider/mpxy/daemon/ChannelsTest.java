package weft.provider.mpxy.daemon;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.AllowedUsers;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.UnixDaemonChannels;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.service.Service;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;

/** Both channels, their buffers, and clients that break the protocol; on real sockets. */
class ChannelsTest {
    private static final InetAddress HERE = InetAddress.getLoopbackAddress();

    private RealScene scene;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        scene = new RealScene(directory, "buffer_inline_threshold 4096");
    }

    @AfterEach
    void stop() {
        scene.close();
    }

    private static byte[] payload(int length, int seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    @ParameterizedTest
    @CsvSource({"OPERATION,CM_ACCEPT,CM_RTU", "EVENT,CM_ACCEPT,CM_RTU", "OPERATION,CM_REP,CM_EST", "EVENT,CM_REP,CM_EST"
    })
    void everyConnectionOperationWorksOnEitherChannel(MixChannel channel, MixOp accept, MixOp ready)
            throws IOException {
        RawClient server = scene.client();
        RawClient client = scene.client();
        int port = server.listen(0);
        var near = client.createPair();
        var far = server.createPair();

        int connection = client.lookUp(HERE, port);
        client.say(channel, MixOp.CM_REQ, connection, near);
        MixEvent request = server.expect(MixOp.CM_REQ);
        assertThat(request.content().data()).containsExactly(MixOp.CM_REQ.code);
        server.say(channel, accept, request.connection(), far);
        assertThat(client.expect(MixOp.CM_REP).content().data()).containsExactly(accept.code);
        client.say(channel, ready, connection, near);
        server.expect(MixOp.CM_RTU);
        client.say(channel, MixOp.CM_DISC, connection, near);
        assertThat(server.expect(MixOp.CM_DISC).content().data()).containsExactly(MixOp.CM_DISC.code);

        client.say(channel, MixOp.CM_REQ, client.lookUp(HERE, port), client.createPair());
        server.say(channel, MixOp.CM_REJECT, server.expect(MixOp.CM_REQ).connection(), far);
        assertThat(client.expect(MixOp.CM_REJECT_USER).content().data()).containsExactly(MixOp.CM_REJECT.code);
        assertThat(scene.log).isEmpty();
    }

    @Test
    void halfAMessageOnOneChannelLeavesTheOtherIntact() throws IOException {
        RawClient server = scene.client();
        RawClient client = scene.client();
        var near = client.createPair();
        var far = server.createPair();
        server.connect(far, client, near);
        var inbox = client.receive(near, 256);
        client.say(MixChannel.OPERATION, MixOp.CM_REQ, client.lookUp(HERE, server.listen(0)), client.createPair());
        ByteBuffer accept = Mix.onConnection(
                MixOp.CM_ACCEPT,
                server.expect(MixOp.CM_REQ).connection(),
                server.createPair().id(),
                Mcm.of(Mcm.Op.REP, payload(64, 1)));

        server.channels.write(MixChannel.EVENT, accept.limit(200));
        server.port(); // By its answer the daemon has read the half.
        server.channels.write(MixChannel.OPERATION, RawClient.inlineSend(far, payload(256, 2)));
        assertThat(client.completion(near)).isEqualTo(MixRings.RECEIVED);
        server.channels.write(MixChannel.EVENT, accept.limit(accept.capacity()));

        assertThat(client.expect(MixOp.CM_REP).content().data()).isEqualTo(payload(64, 1));
        assertThat(inbox.bytes().toArray(JAVA_BYTE)).isEqualTo(payload(256, 2));
    }

    @Test
    void aFloodOnTheOperationChannelDoesNotStarveTheEventChannel() throws IOException {
        RawClient server = scene.client();
        RawClient client = scene.client();
        var pair = client.createPair();
        int connection = client.lookUp(HERE, server.listen(0));
        client.say(MixChannel.OPERATION, MixOp.CM_REQ, connection, pair);
        server.say(
                MixChannel.OPERATION,
                MixOp.CM_ACCEPT,
                server.expect(MixOp.CM_REQ).connection(),
                server.createPair());
        client.expect(MixOp.CM_REP);
        ByteBuffer flood = Mix.allocate(5000 * Mix.HEADER);
        while (flood.hasRemaining()) {
            flood.put(Mix.request(MixOp.CQ_FREE, 999));
        }

        client.channels.write(MixChannel.OPERATION, flood.flip());
        client.say(MixChannel.EVENT, MixOp.CM_RTU, connection, pair);
        for (int answers = 0; server.events.isEmpty(); answers++) {
            assertThat(answers).isLessThan(4999);
            client.answer();
            LockSupport.parkNanos(1_000_000);
        }
        server.expect(MixOp.CM_RTU);
    }

    @Test
    void twoClientsInlinePayloadsDoNotMixAndALongerOneIsRefused() throws IOException {
        RawClient server = scene.client();
        List<RawClient> clients = List.of(scene.client(), scene.client());
        List<RawClient.QueuePair> far = List.of(server.createPair(), server.createPair());
        List<ByteBuffer> sends = new ArrayList<>();
        List<RawClient.Memory> inboxes = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            var near = clients.get(i).createPair();
            clients.get(i).connect(near, server, far.get(i));
            inboxes.add(server.receive(far.get(i), 256));
            sends.add(RawClient.inlineSend(near, payload(256, i)));
        }
        assertThat(server.threshold).isEqualTo(256);

        for (int at = 0; at < MixRings.PAYLOAD + 256; at++) {
            for (int i = 0; i < 2; i++) {
                clients.get(i).channels.write(MixChannel.OPERATION, sends.get(i).slice(at, 1));
            }
        }
        RawClient greedy = scene.client();
        greedy.channels.write(MixChannel.OPERATION, RawClient.inlineSend(greedy.createPair(), new byte[257]));

        assertThat(scene.awaitExpulsion(greedy)).contains("257 inline bytes");
        for (int i = 0; i < 2; i++) {
            assertThat(server.completion(far.get(i))).isEqualTo(MixRings.RECEIVED);
            assertThat(inboxes.get(i).bytes().toArray(JAVA_BYTE)).isEqualTo(payload(256, i));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "OPERATION,0,11,version 0", "OPERATION,8,11,version 8", "OPERATION,7,0,operation 0",
                "OPERATION,7,22,operation 22",
        "OPERATION,7,255,operation 255", "OPERATION,7,23,CM_EVENT", "EVENT,0,19,version 0", "EVENT,8,19,version 8",
        "EVENT,7,0,operation 0", "EVENT,7,22,operation 22", "EVENT,7,255,operation 255",
                "EVENT,7,6,MR_CREATE on the event channel"
    })
    void aBadHeaderClosesThatClientAloneAndFreesWhatItHeld(MixChannel channel, int version, int op, String named)
            throws IOException {
        RawClient bystander = scene.client();
        RawClient culprit = scene.client();
        culprit.connect(culprit.createPair(), bystander, bystander.createPair());
        culprit.allocate(4096);
        int port = culprit.listen(0);
        bystander.idOf(Mix.request(MixOp.CQ_CREATE, 0));

        culprit.channels.write(
                channel, Mix.allocate(Mix.HEADER).put(0, (byte) version).put(1, (byte) op));

        assertThat(scene.awaitExpulsion(culprit)).contains(named).endsWith("its previous operation was LISTEN");
        RealScene.await(() -> culprit.ended);
        assertThat(CloseReason.of(bystander.expect(MixOp.CM_DISC).content())).isEqualTo(CloseReason.ABORTED);
        assertThat(scene.service.counters()).containsEntry("MR_FREE", 1L).containsEntry("QP_FREE", 1L);
        RealScene.await(() -> canListen(bystander, port));
    }

    private static boolean canListen(RawClient client, int port) {
        try {
            return client.call(client.listenRequest(port)).get(Mix.STATUS_AT) == 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @EnumSource(MixChannel.class)
    void inputThatEndsAtAnyOffsetOfAMessageClosesThatClient(MixChannel channel) throws IOException {
        RawClient bystander = scene.client();
        for (int length = 1; length < MixOp.CM_RTU.requestBytes; length++) {
            RawClient culprit = scene.deafClient();
            culprit.channels.write(channel, Mix.request(MixOp.CM_RTU, 0).limit(length));
            culprit.close();
            assertThat(scene.awaitExpulsion(culprit))
                    .contains("ended after " + length + " of", length > 1 ? "CM_RTU" : "not yet named", "was IA_OPEN");
            scene.log.clear();
        }
        assertThat(bystander.listen(0)).isPositive();
    }

    @Test
    void theLogSaysWhenThereWasNoEarlierOperation() throws IOException {
        DaemonChannels channels = UnixDaemonChannels.connect(scene.socket, Duration.ofSeconds(20), AllowedUsers.SAME);
        channels.write(MixChannel.OPERATION, Mix.request(MixOp.CQ_CREATE, 0));
        RealScene.await(() -> !scene.log.isEmpty());
        channels.close();
        assertThat(scene.log.getFirst()).contains("CQ_CREATE", "it had made no operation");
    }

    @Test
    void clientsThatStallOrNeverReadDelayNobodyAndCostNoTime() throws Exception {
        scene.client()
                .channels
                .write(MixChannel.OPERATION, Mix.request(MixOp.CM_RTU, 0).limit(100));
        RawClient deaf = scene.deafClient();
        ByteBuffer requests = Mix.allocate(5000 * Mix.HEADER);
        while (requests.hasRemaining()) {
            requests.put(Mix.request(MixOp.CQ_CREATE, 0));
        }
        deaf.channels.write(MixChannel.OPERATION, requests.flip());

        RawClient server = scene.client();
        RawClient client = scene.client();
        var near = client.createPair();
        var far = server.createPair();
        client.connect(near, server, far);
        server.receive(far, 8);
        client.channels.write(MixChannel.OPERATION, RawClient.inlineSend(near, new byte[8]));
        assertThat(server.completion(far)).isEqualTo(MixRings.RECEIVED);

        long thread = Thread.getAllStackTraces().keySet().stream()
                .filter(it -> it.getName().equals("weft-mpxyd"))
                .findFirst()
                .orElseThrow()
                .threadId();
        RealScene.await(() -> {
            long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
            LockSupport.parkNanos(100_000_000);
            return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread) == before;
        });
        assertThat(scene.service.counters().get("CQ_CREATE"))
                .as("answers held for the deaf client")
                .isLessThan(2500);
    }

    @Test
    void aSecondDaemonIsRefusedAndTheFirstGoesOn() throws IOException {
        assertThatThrownBy(() -> Service.start(RealScene.shm(), scene.settings, Config.DEFAULTS, _ -> {}))
                .hasMessageContaining("another daemon serves it");
        assertThat(scene.client().listen(0)).isPositive();
    }
}
