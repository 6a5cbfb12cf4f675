package weft.bench.jmh;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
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
import weft.fabric.ByteStream;
import weft.fabric.EndpointKind;

/** A stream's calls, from and to each kind of memory. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up method.
public class StreamBenchmark {
    @Param("rsocket+shm")
    public String route;

    @Param({"64", "65536"})
    public int size;

    @Param({"registered", "heap"})
    public String memory;

    private Pair pair;
    private ByteStream writer;
    private ByteStream reader;
    private MemorySegment source;
    private MemorySegment target;

    @Setup
    public void connect() throws IOException {
        pair = Pair.open(route, EndpointKind.STREAM, size);
        writer = pair.sender().stream();
        reader = pair.receiver().stream();
        boolean heap = memory.equals("heap");
        source = heap ? MemorySegment.ofArray(new byte[size]) : pair.source();
        target = heap ? MemorySegment.ofArray(new byte[size]) : pair.target();
    }

    @TearDown
    public void close() {
        pair.fabric().close();
    }

    @Benchmark
    public int writeAndRead() throws IOException {
        int written = 0;
        int read = 0;
        while (read < size) {
            if (written < size) {
                written += writer.write(source, written, size - written);
            }
            read += reader.read(target, read, size - read);
        }
        return read;
    }
}
