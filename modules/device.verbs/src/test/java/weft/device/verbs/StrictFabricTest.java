package weft.device.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static weft.device.verbs.StrictAdapter.call;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.device.tcp.TcpProvider;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.SharedReceives;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.provider.o2ib.O2ibProvider;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.rsocket.RsocketProvider;
import weft.provider.scm.ScmProvider;

/** Providers with the automatic choice between a {@link StrictAdapter} and tcp. All real traffic stays on loopback. */
class StrictFabricTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final EndpointOptions MESSAGES = EndpointOptions.of(EndpointKind.MESSAGE);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final List<Endpoint> endpoints = new ArrayList<>();
    private Fabric fabric;

    @BeforeEach
    void needsTheStandIn() {
        assumeTrue(StrictAdapter.load(), "needs a C compiler and librdmacm-dev, and no RDMA_ADDRESS");
    }

    @AfterEach
    void close() throws IOException {
        endpoints.forEach(Endpoint::abort);
        if (fabric != null) {
            fabric.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib"})
    void sixtyFourEndsFitInTheUsualLockedMemory(String provider) throws Exception {
        Listener listener = listen(provider, 8192, "://127.0.0.1:0");
        for (int i = 0; i < 32; i++) {
            Endpoint near = connect(listener.address().withDevice("verbs"));
            exchange(near, accept(listener));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib"})
    void eitherSideRunningOutOfLockedMemoryFallsBackAndIsCounted(String provider) throws Exception {
        Listener listener = listen(provider, 8192, "://127.0.0.1:0");
        Endpoint first = connect(listener.address().withDevice(null));
        ConnectionRequest onVerbs = listener.await(PATIENCE);
        call("allow", 0);
        endpoints.add(onVerbs.accept(fabric.createQueue(16)));
        exchange(first, accept(listener));

        call("allow", 0);
        Endpoint second = connect(listener.address().withDevice(null));
        exchange(second, accept(listener));
        assertThat(List.of(first, second))
                .allMatch(it -> "tcp".equals(it.remoteAddress().device()));
        assertThat(fabric.counters()).containsEntry("fallbacks.tcp.no_resources", 2L);
    }

    @Test
    void aHostWithoutRdmaIsAskedOnlyUntilItIsKnown() throws Exception {
        Listener listener = listen("rsocket", -1, "+tcp://127.0.0.1:0");
        Address silent =
                Address.parse("rsocket://192.0.2.9:" + listener.address().port());
        exchange(connect(silent), accept(listener));
        long requests = call("requests", 0);
        exchange(connect(silent), accept(listener));
        assertThat(call("requests", 0)).isEqualTo(requests);
    }

    @Test
    void aClosedPortOfAHostWithoutRdmaIsReportedPromptlyEveryTime() throws Exception {
        Listener listener = listen("rsocket", -1, "+tcp://127.0.0.1:0");
        Address closed =
                Address.parse("rsocket://192.0.2.10:" + listener.address().port());
        listener.close();
        for (int round = 0; round < 2; round++) {
            endpoints.add(fabric.connections().connect(closed, fabric.createQueue(16), MESSAGES.withTimeout(PATIENCE)));
            assertThatThrownBy(endpoints.getLast()::awaitConnected)
                    .isInstanceOfSatisfying(
                            FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.NO_LISTENER));
        }
    }

    @Test
    void anLNetNodeReachesAHostWithoutRdmaPromptly() throws Exception {
        listen("o2ib", -1, "+tcp://127.0.0.1:0");
        LNet lnet = fabric.extension(LNet.class).orElseThrow();
        LNetNode near = lnet.start(Address.parse("o2ib://192.0.2.1:0"), fabric.createQueue(16));
        LNetNode far = lnet.start(Address.parse("o2ib+tcp://192.0.2.11:0"), fabric.createQueue(16));
        Address silent = Address.parse("o2ib://192.0.2.11:" + far.address().port());
        // Without the check for silence, the first device would have 12 s.
        assertThat(near.peer(silent).ping(PATIENCE)).isNotEmpty();
    }

    @Test
    void aListenerThatIsSlowToAcceptKeepsVerbs() throws Exception {
        Listener listener = listen("rsocket", -1, "://192.0.2.1:0");
        long probes = call("probes", 0);
        Endpoint near = connect(listener.address().withDevice(null));
        while (call("probes", 0) == probes) {
            Thread.sleep(10);
        }
        Thread.sleep(600);
        exchange(near, accept(listener));
        assertThat(near.remoteAddress().device()).isEqualTo("verbs");
    }

    @Test
    void rsocketRunsOnMana() throws Exception {
        Listener listener = listen("rsocket", -1, "+verbs://192.0.2.2:0");
        exchange(connect(listener.address()), accept(listener));
    }

    @Test
    void aPoolKeepsTheReceiveOfAClientThatDiesInMidMessage() throws Exception {
        listen("scm", -1, "+verbs://127.0.0.1:0");
        CompletionQueue queue = fabric.createQueue(16);
        SharedReceives pool = fabric.createSharedReceives(queue, 1);
        Listener listener = fabric.connections()
                .listen(Address.parse("scm+verbs://127.0.0.1:0"), MESSAGES.withSharedReceives(pool));
        pool.receive(MemorySegment.ofArray(new byte[8]), 0, 8, 5);
        Endpoint dying = connect(listener.address());
        Endpoint served = listener.await(PATIENCE).accept(queue);
        served.awaitConnected();
        assertThat(call("begin_message", call("last_pair", 0))).isOne();
        dying.abort();
        served.abort();

        Endpoint next = connect(listener.address());
        endpoints.add(listener.await(PATIENCE).accept(queue));
        next.send(MemorySegment.ofArray(new byte[8]), 0, 8, 0);
        Completions batch = Completions.withCapacity(1);
        assertThat(queue.await(batch, PATIENCE.toNanos())).isOne();
        assertThat(batch.context(0)).isEqualTo(5);
        assertThat(batch.length(0)).isEqualTo(8);
    }

    private Listener listen(String provider, long lockableKib, String where) throws IOException {
        List<DeviceProvider> devices = List.of(
                new Source(
                        "verbs",
                        (host, settings) -> new Redirected(
                                StrictAdapter.open(host, settings, lockableKib),
                                address -> address.isLoopbackAddress() ? StrictAdapter.MLX5 : address)),
                new Source(
                        "tcp",
                        (host, settings) -> new Redirected(new TcpProvider().open(host, settings), _ -> LOOPBACK)));
        FabricProvider chosen = switch (provider) {
            case "scm" -> new ScmProvider();
            case "o2ib" -> new O2ibProvider();
            default -> new RsocketProvider();
        };
        fabric = chosen.open(new FabricContext(devices, false, Settings.of(Map.of())));
        return fabric.connections().listen(Address.parse(provider + where), MESSAGES);
    }

    private Endpoint connect(Address address) throws IOException {
        endpoints.add(fabric.connections().connect(address, fabric.createQueue(16), MESSAGES));
        return endpoints.getLast();
    }

    private Accepted accept(Listener listener) throws IOException {
        CompletionQueue queue = fabric.createQueue(16);
        endpoints.add(listener.await(PATIENCE).accept(queue));
        return new Accepted(endpoints.getLast(), queue);
    }

    private static void exchange(Endpoint near, Accepted far) throws IOException {
        MemorySegment target = MemorySegment.ofArray(new byte[8]);
        far.endpoint().receive(target, 0, 8, 0);
        near.awaitConnected();
        near.send(MemorySegment.ofArray(new long[] {42}), 0, 8, 0);
        assertThat(far.queue().await(Completions.withCapacity(1), PATIENCE.toNanos()))
                .isOne();
        assertThat(target.get(ValueLayout.JAVA_LONG_UNALIGNED, 0)).isEqualTo(42);
    }

    private record Accepted(Endpoint endpoint, CompletionQueue queue) {}

    private record Source(String name, BiFunction<Host, Settings, Device> opener) implements DeviceProvider {
        @Override
        public int rank() {
            return 0;
        }

        @Override
        public Device open(Host host, Settings settings) {
            return opener.apply(host, settings);
        }
    }

    /** A device that is given other addresses, so that loopback and the stand-in's adapters seem to be one host. */
    private record Redirected(Device device, UnaryOperator<InetAddress> to) implements Device {
        @Override
        public String name() {
            return device.name();
        }

        @Override
        public boolean reaches(InetAddress peer) {
            return true;
        }

        @Override
        public void checkForSilence(InetAddress peer, Runnable onSilent) {
            device.checkForSilence(to.apply(peer), onSilent);
        }

        @Override
        public boolean isSilent(InetAddress peer) {
            return device.isSilent(to.apply(peer));
        }

        @Override
        public Adapter adapter(InetAddress local) throws DeviceException {
            return device.adapter(to.apply(local));
        }

        @Override
        public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest)
                throws DeviceException {
            return device.listen(redirect(local), onRequest);
        }

        @Override
        public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
            return device.resolve(redirect(remote), handler);
        }

        @Override
        public void close() {
            device.close();
        }

        private InetSocketAddress redirect(InetSocketAddress address) {
            return new InetSocketAddress(to.apply(address.getAddress()), address.getPort());
        }
    }
}
