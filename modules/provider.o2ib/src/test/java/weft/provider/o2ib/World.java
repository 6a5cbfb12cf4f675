package weft.provider.o2ib;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import weft.device.Settings;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.CompletionKind;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.ConnectionInfo;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.spi.FabricContext;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.lnet.LNetNode;

/** A simulation with o2ib fabrics in it. Closing it checks that nothing has leaked. */
public final class World implements AutoCloseable {
    public static final Duration SECOND = Duration.ofSeconds(1);
    public static final EndpointOptions MESSAGES = EndpointOptions.of(EndpointKind.MESSAGE);

    public final Simulation simulation;
    private final List<Program> programs = new ArrayList<>();

    /** A completion that has been polled. */
    public record Done(
            CompletionKind kind, long context, int length, long value, long source, FabricException failure) {
        public Reason reason() {
            return failure == null ? null : failure.reason();
        }
    }

    /** Both ends of a connection. */
    public record Pair(Endpoint near, Endpoint far) {}

    /** A fabric and its one queue. */
    public static final class Program {
        public final Machine machine;
        public final Fabric fabric;
        public final CompletionQueue queue;
        private final Completions batch = Completions.withCapacity(1);

        private Program(Machine machine, ByteOrder order, Map<String, String> settings) throws FabricException {
            this.machine = machine;
            this.fabric = new O2ibProvider(order)
                    .open(new FabricContext(List.of(machine.device()), true, Settings.of(settings)));
            this.queue = fabric.createQueue(1024);
        }

        public Address at(int port) {
            return new Address("o2ib", null, machine.address().getHostAddress(), port);
        }

        /** Waits for the next completion, or returns null. */
        public Done next(Duration limit) throws FabricException {
            if (queue.await(batch, limit.toNanos()) == 0) {
                return null;
            }
            FabricException failure = batch.kind(0) == CompletionKind.FAILED ? batch.failure(0) : null;
            return new Done(batch.kind(0), batch.context(0), batch.length(0), batch.value(0), batch.source(0), failure);
        }

        public Done next() throws FabricException {
            return Objects.requireNonNull(next(Duration.ofMinutes(5)), "nothing completed");
        }

        public Pair connect(Program server, EndpointOptions options) throws FabricException {
            try (Listener listener = server.fabric.connections().listen(server.at(0), options)) {
                Endpoint near = fabric.connections().connect(listener.address(), queue, options);
                Endpoint far = listener.await(Duration.ofSeconds(20)).accept(server.queue);
                near.awaitConnected();
                far.awaitConnected();
                return new Pair(near, far);
            }
        }

        public LNetNode node(int port) throws FabricException {
            return fabric.extension(LNet.class).orElseThrow().start(at(port), queue);
        }

        public long counter(String name) {
            return fabric.counters().getOrDefault(name, 0L);
        }

        /** The details of each connection that is up. */
        public List<Map<String, String>> connections() {
            return fabric.connections().list().stream()
                    .filter(line -> line.state().equals("CONNECTED"))
                    .map(ConnectionInfo::details)
                    .toList();
        }
    }

    public World(long seed) {
        simulation = Simulation.withSeed(seed);
    }

    /** Starts a program on a new machine. Settings are {@code name=value}, without the provider's prefix. */
    public Program start(String address, String... settings) throws FabricException {
        return start(simulation.addMachine(address), ByteOrder.LITTLE_ENDIAN, settings);
    }

    public Program start(Machine machine, ByteOrder order, String... settings) throws FabricException {
        Map<String, String> named = new HashMap<>();
        for (String setting : settings) {
            int equals = setting.indexOf('=');
            named.put("o2ib." + setting.substring(0, equals), setting.substring(equals + 1));
        }
        programs.add(new Program(machine, order, named));
        return programs.getLast();
    }

    public static byte[] bytes(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    public static MemorySegment segment(int length, long seed) {
        return MemorySegment.ofArray(bytes(length, seed));
    }

    @Override
    public void close() {
        try (simulation) {
            programs.stream().filter(program -> program.machine.alive()).forEach(program -> program.fabric.close());
            assertThat(simulation.leaks()).isEmpty();
        }
    }
}
