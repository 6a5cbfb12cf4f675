package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionEvent;
import weft.fabric.ConnectionInfo;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** Simulated machines: a server, a client, and one for scripted peers. Nothing may be left open in the end. */
final class Scene implements AutoCloseable {
    static final Address SERVER = Address.parse("scm://10.0.0.1:7000");
    static final Address SCRIPTED = Address.parse("scm://10.0.0.3:7000");
    static final EndpointOptions MESSAGE = EndpointOptions.of(EndpointKind.MESSAGE);
    static final EndpointOptions DATAGRAM =
            EndpointOptions.of(EndpointKind.DATAGRAM).withSetting("receive_depth", "16");
    static final Duration SECOND = Duration.ofSeconds(1);

    final Simulation simulation;
    final Side server;
    final Side client;

    private final Host scripts;
    private final List<Runnable> toClose = new ArrayList<>();

    record Side(Machine machine, Tap tap, Fabric fabric, CompletionQueue queue, List<ConnectionEvent> events) {
        List<ConnectionInfo> list() {
            return fabric.connections().list();
        }

        List<String> states() {
            return list().stream().map(ConnectionInfo::state).toList();
        }

        Endpoint connect(Address remote, EndpointOptions options) throws FabricException {
            return fabric.connections().connect(remote, queue, options);
        }

        DatagramEndpoint bind(int port, EndpointOptions options) throws FabricException {
            Address local = Address.of("scm", null, new InetSocketAddress(machine.address(), port));
            return fabric.connections().bind(local, queue, options);
        }

        /** What has completed, as in {@code 1 SENT} or {@code 2 PEER_CLOSED}. */
        List<String> completions() {
            List<String> all = new ArrayList<>();
            Completions batch = Completions.withCapacity(1);
            while (queue.poll(batch) > 0) {
                boolean failed = batch.kind(0) == CompletionKind.FAILED;
                all.add(batch.context(0) + " " + (failed ? batch.failure(0).reason() : batch.kind(0)));
            }
            return all;
        }
    }

    record Pair(Endpoint client, Endpoint server) {}

    Scene() throws IOException {
        this(1, Personality.INFINIBAND);
    }

    Scene(long seed, Personality personality) throws IOException {
        simulation = Simulation.withSeed(seed);
        server = open(simulation.addMachine("10.0.0.1", personality));
        client = open(simulation.addMachine("10.0.0.2", personality));
        scripts = simulation.addMachine("10.0.0.3", personality).device().openHost(Settings.of(Map.of()));
    }

    private static Side open(Machine machine) throws FabricException {
        Tap tap = new Tap(machine.device());
        Fabric fabric = Fabric.builder().provider("scm").device(tap).open();
        List<ConnectionEvent> events = new ArrayList<>();
        fabric.connections().subscribe(events::add);
        return new Side(machine, tap, fabric, fabric.createQueue(4096), events);
    }

    Listener listen(EndpointOptions options) throws FabricException {
        return server.fabric().connections().listen(SERVER, options);
    }

    Pair connect(Listener listener) throws FabricException {
        Endpoint outgoing = client.connect(SERVER, MESSAGE);
        Endpoint incoming = listener.await(SECOND).accept(server.queue());
        outgoing.awaitConnected();
        incoming.awaitConnected();
        return new Pair(outgoing, incoming);
    }

    void settle() {
        simulation.runFor(Duration.ofMillis(15));
    }

    /** A socket to the server, for the test to speak on. */
    ControlChannel dial() throws IOException {
        ControlSocket socket =
                scripts.connect(new InetSocketAddress(server.machine().address(), SERVER.port()));
        toClose.add(socket::close);
        settle();
        return new ControlChannel(socket);
    }

    /** A port on the scripted machine, whose connections nobody answers unless the test does. */
    ControlListener silentListener(int port) throws IOException {
        ControlListener listener = scripts.listen(new InetSocketAddress(port), () -> {});
        listener.pause(true);
        toClose.add(listener::close);
        return listener;
    }

    ControlChannel pickUp(ControlListener listener) throws IOException {
        settle();
        ControlSocket socket = listener.accept();
        toClose.add(socket::close);
        return new ControlChannel(socket);
    }

    /** A message from a queue pair that does not exist. */
    static ByteBuffer message(int op, EndpointKind kind, byte... privateData) {
        QueuePairAddress pair = new QueuePairAddress(0, 0xffff_0a00_0003L, 3, 0xabcdef);
        return ScmWire.encode(
                op, new EndpointInfo(kind, "sim", pair, pair, 1024, 4, 7000, privateData), new InetSocketAddress(1));
    }

    static boolean isHungUp(ControlChannel control) {
        try {
            control.has(ScmWire.HEADER);
            return false;
        } catch (IOException _) {
            return true;
        }
    }

    static MemorySegment bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    @Override
    public void close() {
        try (simulation) {
            toClose.forEach(Runnable::run);
            scripts.close();
            client.fabric().close();
            server.fabric().close();
            assertThat(simulation.leaks()).isEmpty();
        }
    }
}
