package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** A simulated world with two machines, which must hold nothing once their fabrics are closed. */
final class Scene implements AutoCloseable {
    static final Address SERVER = Address.parse("rsocket://10.0.0.1:7471");
    static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);

    final Simulation simulation;
    final Machine serverMachine;
    final Machine clientMachine;
    private final List<Fabric> fabrics = new ArrayList<>();

    record Side(Fabric fabric, CompletionQueue queue, Endpoint endpoint) {
        ByteStream stream() {
            return endpoint.stream();
        }
    }

    record Pair(Side client, Side server) {}

    Scene(long seed, Personality personality) {
        simulation = Simulation.withSeed(seed);
        serverMachine = simulation.addMachine("10.0.0.1", personality);
        clientMachine = simulation.addMachine("10.0.0.2", personality);
    }

    Fabric open(Machine machine) throws FabricException {
        Fabric fabric =
                Fabric.builder().provider("rsocket").device(machine.device()).open();
        fabrics.add(fabric);
        return fabric;
    }

    List<Fabric> fabrics() {
        return fabrics;
    }

    void abandon(Fabric fabric) {
        fabrics.remove(fabric);
    }

    Pair connect(EndpointOptions options) throws FabricException {
        Fabric server = open(serverMachine);
        Fabric client = open(clientMachine);
        try (Listener listener = server.connections().listen(SERVER, options)) {
            CompletionQueue clientQueue = client.createQueue(64);
            CompletionQueue serverQueue = server.createQueue(64);
            Endpoint outgoing = client.connections().connect(SERVER, clientQueue, options);
            Endpoint incoming = listener.await(Duration.ofSeconds(5)).accept(serverQueue);
            outgoing.awaitConnected();
            incoming.awaitConnected();
            return new Pair(new Side(client, clientQueue, outgoing), new Side(server, serverQueue, incoming));
        }
    }

    void settle() {
        simulation.runFor(Duration.ofMillis(50));
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    /** Writes in pieces of at most the given size while the other side reads, and returns what it read. */
    byte[] transfer(ByteStream from, ByteStream to, byte[] bytes, int piece) throws FabricException {
        byte[] arrived = new byte[bytes.length];
        int written = 0;
        for (int read = 0, idle = 0; read < bytes.length; ) {
            int sent = from.write(MemorySegment.ofArray(bytes), written, Math.min(piece, bytes.length - written));
            written += sent;
            int got = sent > 0 ? 0 : to.read(MemorySegment.ofArray(arrived), read, bytes.length - read);
            assertThat(got).isNotNegative();
            read += got;
            if (sent + got == 0) {
                simulation.runFor(Duration.ofNanos(100_000));
                assertThat(++idle).as("rounds without progress").isLessThan(10_000);
            } else {
                idle = 0;
            }
        }
        return arrived;
    }

    /** Reads, blocking, until the end of the stream. */
    static byte[] readToEnd(ByteStream stream) throws FabricException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        byte[] buffer = new byte[4096];
        while (true) {
            assertThat(stream.await(ByteStream.READABLE, TimeUnit.SECONDS.toNanos(1)) & ByteStream.READABLE)
                    .as("readable within a second")
                    .isNotZero();
            int count = stream.read(MemorySegment.ofArray(buffer), 0, buffer.length);
            if (count == ByteStream.END) {
                return all.toByteArray();
            }
            all.write(buffer, 0, count);
        }
    }

    @Override
    public void close() {
        try (simulation) {
            fabrics.forEach(Fabric::close);
            assertThat(simulation.leaks()).isEmpty();
        }
    }
}
