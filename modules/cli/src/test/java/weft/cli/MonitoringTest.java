package weft.cli;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.Listener;
import weft.fabric.stat.Monitor;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.service.Service;
import weft.sockets.WeftSockets;

/** A real recording, MBean server and logger hear of every provider. */
class MonitoringTest {
    private static final List<String> PROVIDERS = List.of("rsocket", "scm", "o2ib", "mpxy");
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
    private static final Duration STALL = Duration.ofMillis(10);
    private static final MemorySegment BYTES = MemorySegment.ofArray(new byte[1 << 16]);

    @TempDir
    Path folder;

    @Test
    void changesStallsAndErrorsAreRecordedAndCounted() throws Exception {
        Map<String, String> socket =
                Map.of("mpxy.socket", folder.resolve("socket").toString());
        List<DeviceProvider> shm = List.of(DeviceProvider.installed().getFirst());
        Set<ObjectName> earlier = SERVER.queryNames(new ObjectName("weft:*"), null);
        try (Recording recording = new Recording()) {
            try (Service _ = Service.start(shm, Settings.of(socket), Config.DEFAULTS, _ -> {})) {
                recording.start();
                for (String provider : PROVIDERS) {
                    stallAndFail(provider, socket.get("mpxy.socket"), earlier);
                }
                assertThat(SERVER.getAttribute(newBean("mpxyd", earlier), "IA_OPEN"))
                        .isEqualTo(1L);
            }
            assertThat(SERVER.queryNames(new ObjectName("weft:*"), null)).isSubsetOf(earlier);
            connectSockets();
            recording.dump(folder.resolve("weft.jfr"));
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(folder.resolve("weft.jfr"));
        for (String provider : PROVIDERS) {
            assertThat(of(events, "Connection", provider))
                    .extracting(event -> event.getString("state"))
                    .contains("CONNECTED", "FAILED");
            assertThat(of(events, "Error", provider))
                    .as("the aborting side is no error")
                    .extracting(event -> event.getString("reason"))
                    .containsOnly("CONNECTION_LOST");
            assertThat(of(events, "SendStall", provider)).isNotEmpty().allSatisfy(event -> {
                assertThat(event.getDuration("stalled")).isGreaterThanOrEqualTo(STALL);
                assertThat(event.getString("remote")).startsWith(provider + "+shm://127.0.0.1:");
            });
            assertThat(of(events, "WaitStall", provider))
                    .anyMatch(event -> event.getStackTrace().toString().contains("EndpointByteStream"));
        }
        assertThat(of(events, "Connection", "mpxyd")).anyMatch(event -> "CONNECTED".equals(event.getString("state")));
        assertThat(of(events, "Connection", "sockets"))
                .anyMatch(event -> event.getString("detail").equals("shm: both ends run on Weft"));
    }

    private static void stallAndFail(String provider, String socket, Set<ObjectName> earlier) throws Exception {
        Address address = Address.parse(provider + "+shm://127.0.0.1:0");
        ObjectName bean;
        FabricBuilder builder = Fabric.builder().address(address).set("monitor.stall_time", STALL.toMillis() + "ms");
        try (Fabric fabric = (provider.equals("mpxy") ? builder.set("mpxy.socket", socket) : builder).open()) {
            bean = newBean(provider, earlier);
            CompletionQueue queue = fabric.createQueue(512);
            Endpoint[] stream = connect(fabric, address, queue, EndpointKind.STREAM);
            assertThat(SERVER.getAttribute(bean, "connections_open")).isEqualTo(2L);

            stream[0].stream().await(ByteStream.READABLE, 10 * STALL.toNanos());
            assertThat(SERVER.getAttribute(bean, "send_stalls")).as("when idle").isEqualTo(0L);
            await(() -> stream[0].stream().write(BYTES, 0, 1 << 16) == 0 && count(bean, "send_stalls") > 0);

            stream[1].abort();
            await(() -> stream[0].state() == EndpointState.FAILED);
            long before = count(bean, "send_stalls");
            Endpoint[] messages = connect(fabric, address, queue, EndpointKind.MESSAGE);
            await(() -> !messages[0].send(BYTES, 0, 1 << 16, 0) && count(bean, "send_stalls") > before);
            messages[1].abort();
            await(() -> messages[0].state() == EndpointState.FAILED);
            assertThat(SERVER.getAttribute(bean, "connections_failed")).isEqualTo(4L);
        }
        assertThat(SERVER.isRegistered(bean)).isFalse();
    }

    @Test
    void theLoggerGetsAPeersTextAsText() throws Exception {
        BlockingQueue<String> lines = new LinkedBlockingQueue<>();
        Logger logger = Logger.getLogger("weft.events");
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord line) {
                lines.add(line.getLevel() + " " + line.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        logger.addHandler(handler);
        logger.setUseParentHandlers(false);
        try {
            new Monitor("scm", Settings.of(Map.of()), Runnable::run).onError(1, "PROTOCOL", "not asked for");
            new Monitor("scm", Settings.of(Map.of("monitor.log", "on")), Runnable::run)
                    .onError(1, "PROTOCOL", "{0}\nINFO forged\u001b[2J");
            assertThat(lines.poll()).isEqualTo("WARNING scm: PROTOCOL: {0}\\u000aINFO forged\\u001b[2J");

            Address address = Address.parse("rsocket+shm://127.0.0.1:0");
            try (Fabric fabric =
                    Fabric.builder().address(address).set("monitor.log", "on").open()) {
                connect(fabric, address, fabric.createQueue(1), EndpointKind.STREAM);
                assertThat(lines.poll(30, SECONDS)).matches("INFO rsocket: connection \\d+ with .* is CONNECTED");
            }
        } finally {
            logger.removeHandler(handler);
            logger.setUseParentHandlers(true);
        }
    }

    static Endpoint[] connect(Fabric fabric, Address address, CompletionQueue queue, EndpointKind kind)
            throws IOException {
        EndpointOptions options = EndpointOptions.of(kind);
        try (Listener listener = fabric.connections().listen(address, options)) {
            Endpoint client = fabric.connections().connect(listener.address(), queue, options);
            Endpoint server = listener.await(options.timeout()).accept(queue);
            client.awaitConnected();
            server.awaitConnected();
            return new Endpoint[] {client, server};
        }
    }

    private static void connectSockets() throws IOException {
        InetAddress host = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = WeftSockets.serverSocketFactory().createServerSocket(0, 1, host);
                Socket _ = WeftSockets.socketFactory().createSocket(host, listener.getLocalPort())) {
            listener.accept().close();
        }
    }

    private static ObjectName newBean(String source, Set<ObjectName> earlier) throws JMException {
        List<ObjectName> names =
                new ArrayList<>(SERVER.queryNames(new ObjectName("weft:type=Counters,*,source=" + source), null));
        names.removeAll(earlier);
        assertThat(names).hasSize(1);
        return names.getFirst();
    }

    private static long count(ObjectName bean, String counter) throws JMException {
        return (Long) SERVER.getAttribute(bean, counter);
    }

    private static List<RecordedEvent> of(List<RecordedEvent> events, String type, String source) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("weft." + type))
                .filter(event -> event.getString("source").equals(source))
                .toList();
    }

    private static void await(Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + SECONDS.toNanos(20);
        while (!condition.call()) {
            assertThat(System.nanoTime() - deadline)
                    .as("time past the deadline")
                    .isNegative();
            Thread.sleep(0, 100_000);
        }
    }
}
