package weft.provider.mpxy.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weft.device.ControlSocket;
import weft.device.Host;
import weft.device.sim.Hazard;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MemoryChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.quota.Capacity;
import weft.provider.mpxy.quota.Cost;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;

/** Nothing that a client can cause goes uncharged, and everything is refunded. */
class QuotasTest {
    private static final ByteBuffer NEW_QUEUE = Mix.request(MixOp.CQ_CREATE, 0);

    private static String refusal(ByteBuffer answer) {
        assertThat(answer.get(Mix.STATUS_AT)).as("the status").isNotZero();
        return Mix.text(answer, Mix.HEADER, 400);
    }

    private static List<String> rows(SimulatedScene scene) {
        return scene.daemon.lists().stream()
                .map(row -> row.get("client") + " " + row.get("what") + " " + row.get("state"))
                .toList();
    }

    @Test
    void allLoopbackAddressesShareOnePort(@TempDir Path directory) throws IOException {
        try (RealScene scene = new RealScene(directory, "", "tcp")) {
            RawClient client = scene.client();
            Set<Integer> ports = new HashSet<>();
            for (int i = 1; i < 50; i++) {
                InetSocketAddress alias = new InetSocketAddress(InetAddress.ofLiteral("127.0." + i + ".1"), 0);
                ports.add(client.idOf(Mix.query(MixOp.QUERY_DEVICE, "tcp", alias)));
            }
            assertThat(ports).hasSize(1);
        }
    }

    @Test
    void connectedPairsOnShmMapNoMoreThanTheyAreCharged(@TempDir Path directory) throws IOException {
        try (RealScene scene = new RealScene(directory, "")) {
            RawClient client = scene.client();
            client.connect(client.createPair(), client, client.createPair());
            long before = daemonsMappings();
            for (int i = 0; i < 10; i++) {
                client.connect(client.createPair(), client, client.createPair());
            }
            RealScene.await(() -> daemonsMappings() - before > 30);
            assertThat(daemonsMappings() - before)
                    .isLessThanOrEqualTo(20 * Cost.pair(16, 16, 0).mappings());
        }
    }

    /** The client is in this process too, and maps each window once more. */
    private static long daemonsMappings() {
        try {
            List<String> maps = Files.readAllLines(Path.of("/proc/self/maps"));
            return maps.stream().filter(line -> line.contains("memfd:")).count()
                    - maps.stream()
                                    .filter(line -> line.contains("memfd:weft-mpxy"))
                                    .count()
                            / 2;
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "160,9999,99999999,30,mappings; raise vm.max_map_count",
        "9999,160,99999999,86,descriptors; raise its ulimit -n",
        "9999,9999,1000000,27,heap; raise its -Xmx"
    })
    void oneUserGetsPartOfTheProcessAndAllUsersMostOfIt(
            long mappings, long descriptors, long heap, int share, String remedy) throws IOException {
        try (SimulatedScene scene = new SimulatedScene("", new Capacity(mappings, descriptors, heap))) {
            RawClient first = scene.client(1);
            for (int i = 0; i < share; i++) {
                first.createPair();
            }
            assertThatThrownBy(first::createPair).hasMessageContainingAll("this user has its share", remedy);
            RawClient second = scene.client(2);
            second.createPair();
            assertThatThrownBy(() -> {
                        for (int i = 1; i < share; i++) {
                            second.createPair();
                        }
                    })
                    .hasMessageContainingAll("the daemon has no more", remedy);
            first.close();
            second.createPair();
        }
    }

    @Test
    void aPairOnTcpIsChargedForTheMessagesThatMayWaitInIt(@TempDir Path directory) throws IOException {
        try (RealScene scene = new RealScene(directory, "", "tcp")) {
            RawClient client = scene.client();
            client.createPair();
            assertThat(scene.held(client, "heap")).isGreaterThan(3L << 20);
            assertThat(scene.held(client, "bytes")).isGreaterThan(1L << 20);
        }
    }

    @Test
    void aConnectionMaySayOnlyOnceThatItIsClosing() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            RawClient client = scene.client();
            RawClient server = scene.client();
            int connection = client.connect(client.createPair(), server, server.createPair());
            for (int i = 0; i < 2; i++) {
                client.channels.write(
                        MixChannel.OPERATION, Mix.onConnection(MixOp.CM_DISC, connection, 0, CloseReason.closing(1)));
            }
            assertThat(scene.count(DaemonCounter.CM_CLOSING_OUT)).isOne();
            assertThat(scene.log).singleElement().asString().contains("closed client 1", "CM_DISC");
        }
    }

    @Test
    void aChannelThatCannotBeWrittenIsNotWatchedForRoom() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            MemoryChannels channels =
                    new MemoryChannels(scene.daemon.runtime.host, _ -> null, scene.daemon.runtime::locked);
            ClientChannels end = channels.daemonEnd(0);
            List<Object> wantsRoom = new ArrayList<>();
            InvocationHandler shutForReading = (_, method, arguments) -> switch (method.getName()) {
                case "write" -> throw new IOException("broken pipe");
                case "want" -> wantsRoom.add(arguments[2]);
                default -> method.invoke(end, arguments);
            };
            scene.daemon.runtime.locked(() -> scene.daemon.admit((ClientChannels) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {ClientChannels.class}, shutForReading)));
            RawClient client = new RawClient(channels.clientEnd(), "sim", scene::await);
            client.channels.write(MixChannel.OPERATION, NEW_QUEUE.duplicate());
            assertThat(scene.count(DaemonCounter.CQ_CREATE)).isOne();
            assertThat(wantsRoom).doesNotContain(true);
        }
    }

    @Test
    void everyRegistrationOfARegionIsCharged() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("client_max_memory_mb 2")) {
            RawClient client = scene.client();
            int region = client.allocate(1 << 20).id();
            ByteBuffer again = Mix.request(MixOp.MR_CREATE, client.port()).putInt(20, region);
            int second = client.idOf(again.duplicate());
            assertThat(refusal(client.call(again.duplicate()))).contains("client_max_memory_mb 2");
            client.idOf(Mix.request(MixOp.MR_FREE, second));
            client.idOf(again);
        }
    }

    @Test
    void aUsersClientsShareItsQuotas() throws IOException {
        try (SimulatedScene scene =
                new SimulatedScene("user_max_clients 2\nuser_max_memory_mb 1\nuser_max_objects 2")) {
            RawClient first = scene.client(7);
            RawClient second = scene.client(7);
            first.allocate(1 << 20);
            assertThat(refusal(second.tryAllocate(1))).contains("user_max_memory_mb 1");
            first.listen(0);
            assertThat(refusal(second.call(NEW_QUEUE.duplicate()))).contains("user_max_objects 2");
            assertThatThrownBy(() -> scene.client(7)).isInstanceOf(EOFException.class);
            assertThat(scene.log).singleElement().asString().contains("user_max_clients 2");

            scene.client(8).allocate(1 << 20);
            first.close();
            scene.client(7).allocate(1 << 20);
        }
    }

    @Test
    void aClientThatNeverOpensLosesItsPlace() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("max_clients 2")) {
            RawClient idle = scene.client();
            DaemonChannels silent = scene.simulated.connect();
            silent.write(MixChannel.OPERATION, Mix.request(MixOp.IA_OPEN, 0).limit(3));
            scene.simulation.runFor(Duration.ofSeconds(9));
            assertThat(scene.daemon.clients()).hasSize(2);
            scene.simulation.runFor(Duration.ofSeconds(2));
            assertThat(scene.log).singleElement().asString().contains("no IA_OPEN came within 10 s");
            scene.client();
            assertThat(idle.ended).isFalse();
        }
    }

    @Test
    void aClosingConnectionIsListedAndChargedEvenAfterItsClientHasGone() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("user_max_objects 3")) {
            RawClient client = scene.client(1);
            int connection =
                    client.lookUp(scene.machine.address(), scene.client(2).listen(0));
            scene.simulation.inject(Hazard.LOST_DATAGRAMS, 100);
            client.say(MixChannel.OPERATION, MixOp.CM_REQ, connection, client.createPair());
            client.close();
            assertThat(rows(scene)).contains("1 connection DISC_PENDING").doesNotContain("1 client null");

            RawClient again = scene.client(1);
            again.createPair();
            assertThat(refusal(again.call(NEW_QUEUE.duplicate()))).contains("user_max_objects 3");
            scene.simulation.runFor(Duration.ofMinutes(2));
            assertThat(rows(scene)).noneMatch(row -> row.contains("connection"));
            again.idOf(NEW_QUEUE.duplicate());
        }
    }

    @Test
    void aListenersCallersAreListedAndCharged() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("client_max_objects 4")) {
            RawClient client = scene.client();
            InetSocketAddress listener = new InetSocketAddress(scene.machine.address(), client.listen(0));
            Host stranger = scene.simulation.addMachine("10.0.0.9").device().openHost(SimulatedScene.SETTINGS);
            List<ControlSocket> callers = new ArrayList<>();
            while (callers.size() < 5) {
                callers.add(stranger.connect(listener));
            }
            scene.simulation.runFor(Duration.ofSeconds(1));
            assertThat(rows(scene)).filteredOn("1 caller LOOKING_UP"::equals).hasSize(3);
            assertThat(scene.log).hasSize(2).allMatch(line -> line.contains("client_max_objects 4"));

            callers.forEach(ControlSocket::close);
            scene.simulation.runFor(Duration.ofSeconds(1));
            assertThat(scene.daemon.quotas.held().objects()).isOne();
        }
    }

    @Test
    void aCallerHandsItsPlaceToItsConnectionAndARequestWithoutOneIsRejected() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("client_max_objects 3")) {
            RawClient server = scene.client();
            RawClient client = scene.client();
            int port = server.listen(0);
            server.allocate(1);
            client.say(
                    MixChannel.OPERATION,
                    MixOp.CM_REQ,
                    client.lookUp(scene.machine.address(), port),
                    client.createPair());
            server.expect(MixOp.CM_REQ);
            SimulatedScene.Peer peer = scene.peer("10.0.0.2");
            assertThat(peer.ask(peer.message(Mcm.Op.REQ, port, 1)))
                    .extracting(Mcm::op)
                    .containsExactly(Mcm.Op.REJ_CM);
        }
    }

    @Test
    void unreadEventsAreChargedUntilTheyAreRead(@TempDir Path directory) throws IOException {
        try (RealScene scene = new RealScene(directory, "")) {
            RawClient client = scene.deafClient();
            // A listener that does not serve the device has each look-up end in an event.
            RawClient server = scene.client();
            int port = server.idOf(Mix.putText(server.listenRequest(0), 32, Mix.NAMES_BYTES, "none"));
            for (int i = 0; i < 600; i++) {
                client.idOf(
                        Mix.query(MixOp.LOOK_UP, "shm", new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
                RealScene.await(() -> scene.held(client, "objects") == 0);
            }
            assertThat(scene.held(client, "heap")).isGreaterThan(Cost.CLIENT.heap());
            scene.hear(client);
            RealScene.await(() -> scene.held(client, "heap") == Cost.CLIENT.heap());
        }
    }

    @Test
    void refusalsAndDeparturesLeaveNothingCharged() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("")) {
            RawClient client = scene.client();
            RawClient server = scene.client();
            var pair = client.createPair();
            client.connect(pair, server, server.createPair());
            client.idOf(Mix.request(MixOp.MR_CREATE, client.port())
                    .putInt(20, client.receive(pair, 64).id()));
            refusal(client.call(client.listenRequest(server.listen(0))));
            refusal(client.call(Mix.request(MixOp.MR_CREATE, client.port()).putLong(8, 64)));
            refusal(client.call(Mix.request(MixOp.MR_CREATE, client.port()).putLong(8, Long.MIN_VALUE)));
            client.close();
            server.close();
            scene.simulation.runFor(Duration.ofSeconds(1));
            assertThat(scene.daemon.quotas.held()).isEqualTo(Cost.NOTHING);
        }
    }

    @Test
    void clientsCannotFloodTheLog() throws IOException {
        try (SimulatedScene scene = new SimulatedScene("max_clients 1")) {
            scene.client();
            for (int i = 0; i < 3000; i++) {
                scene.simulated.connect();
            }
            assertThat(scene.log).hasSize(1001).last().asString().contains("leaving out");
            assertThat(scene.count(DaemonCounter.IA_REFUSED)).isEqualTo(3000);
            scene.simulation.runFor(Duration.ofMinutes(1));
            scene.simulated.connect();
            assertThat(scene.log).last().asString().contains("max_clients 1");
        }
    }
}
