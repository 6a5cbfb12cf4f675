package weft.bench.jmh;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import weft.device.Access;
import weft.fabric.Address;
import weft.fabric.ConnectionManager;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Listener;
import weft.fabric.Region;

/** Making and closing regions, in an empty fabric and in one with many regions and endpoints. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up method.
public class RegionBenchmark {
    private static final int PAGE = 4096;
    private static final int REGIONS_PER_CONNECTION = 100;

    @Param({"0", "1000"})
    public int connections;

    private Pair pair;
    private MemorySegment memory;
    private Region region;

    @Setup
    public void connect() throws IOException {
        pair = Pair.open("scm+shm", EndpointKind.MESSAGE, PAGE);
        ConnectionManager manager = pair.fabric().connections();
        EndpointOptions options = EndpointOptions.of(EndpointKind.MESSAGE);
        try (Listener listener = manager.listen(Address.parse("scm+shm://127.0.0.1:0"), options)) {
            for (int i = 0; i < connections; i++) {
                manager.connect(listener.address(), pair.queue(), options);
                Objects.requireNonNull(listener.await(Duration.ofSeconds(10)))
                        .accept(pair.queue())
                        .awaitConnected();
            }
        }
        int others = connections * REGIONS_PER_CONNECTION;
        MemorySegment all = Arena.ofAuto().allocate(64L * others + PAGE);
        for (int i = 0; i < others; i++) {
            pair.fabric().register(all.asSlice(64L * i, 64));
        }
        memory = all.asSlice(64L * (others / 2), PAGE);
        region = pair.fabric().register(memory);
    }

    @TearDown
    public void close() {
        pair.fabric().close();
    }

    @Benchmark
    public void registerAndClose() throws IOException {
        pair.fabric().register(memory, Access.REMOTE_READ).close();
    }

    @Benchmark
    public void exposePartAndRevoke() throws IOException {
        pair.sender().remote().expose(region, 0, PAGE, Access.REMOTE_WRITE).close();
    }

    @Benchmark
    public void allocateAndClose() throws IOException {
        pair.fabric().allocate(PAGE).close();
    }
}
