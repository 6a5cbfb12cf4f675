package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** A fabric that closes towards a reader which takes many times {@code close_timeout}, on the simulator's clock. */
class SlowReaderTest {
    private static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);
    private static final int TOTAL = 8 << 20;
    private static final Duration PAUSE = Duration.ofSeconds(5);

    private final MemorySegment piece = MemorySegment.ofArray(new byte[256 << 10]);
    private long read;
    private boolean ended;

    @ParameterizedTest
    @ValueSource(strings = {"rsocket", "scm", "o2ib"})
    void theCloseGoesOnWhileDataMoves(String provider) throws IOException {
        try (Simulation simulation = Simulation.withSeed(1);
                Fabric server = open(provider, simulation.addMachine("10.0.0.1", Personality.INFINIBAND))) {
            Fabric client = open(provider, simulation.addMachine("10.0.0.2", Personality.INFINIBAND));
            Listener listener = server.connections().listen(Address.parse(provider + "://10.0.0.1:0"), STREAM);
            Endpoint near = client.connections().connect(listener.address(), client.createQueue(1), STREAM);
            Endpoint far = listener.await(PAUSE).accept(server.createQueue(1));
            assertThat(near.send(MemorySegment.ofArray(new byte[TOTAL]), 0, TOTAL, 0))
                    .isTrue();
            readSlowly(simulation, far.stream());

            client.close();

            assertThat(Duration.ofNanos(simulation.nanoTime())).isGreaterThan(Duration.ofSeconds(90));
            assertThat(simulation.runUntil(() -> ended, Duration.ofMinutes(10))).isTrue();
            assertThat(read).isEqualTo(TOTAL);
        }
    }

    private void readSlowly(Simulation simulation, ByteStream stream) {
        simulation.schedule(PAUSE, () -> {
            try {
                int count = stream.read(piece, 0, (int) piece.byteSize());
                ended = count == ByteStream.END;
                if (!ended) {
                    read += count;
                    readSlowly(simulation, stream);
                }
            } catch (FabricException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static Fabric open(String provider, Machine machine) throws FabricException {
        return Fabric.builder().provider(provider).device(machine.device()).open();
    }
}
