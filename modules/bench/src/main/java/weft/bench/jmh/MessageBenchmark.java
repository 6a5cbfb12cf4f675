package weft.bench.jmh;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import weft.fabric.Buffers;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.EndpointKind;

/** Posting and polling messages. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up method.
public class MessageBenchmark {
    private static final int BURST = 16;

    @Param({"scm+shm", "o2ib+shm", "rsocket+shm"})
    public String route;

    @Param("64")
    public int size;

    private final Completions batch = Completions.withCapacity(2 * BURST);
    private final Buffers burst = Buffers.withCapacity(BURST);
    private Pair pair;

    @Setup
    public void connect() throws IOException {
        pair = Pair.open(route, EndpointKind.MESSAGE, size);
        for (int i = 0; i < BURST; i++) {
            burst.add(pair.source(), 0, size);
        }
    }

    @TearDown
    public void close() {
        pair.fabric().close();
    }

    @Benchmark
    public int emptyPoll() {
        return pair.queue().poll(batch);
    }

    @Benchmark
    public void sendAndReceive() throws IOException {
        postReceives(1);
        require(pair.sender().send(pair.source(), 0, size, 0));
        complete(2);
    }

    @Benchmark
    @OperationsPerInvocation(BURST)
    public void sendEachAndReceive() throws IOException {
        postReceives(BURST);
        require(pair.sender().sendEach(burst, 0, 0) == BURST);
        complete(2 * BURST);
    }

    private void postReceives(int count) {
        for (int i = 0; i < count; i++) {
            require(pair.receiver().receive(pair.target(), 0, size, 0));
        }
    }

    private void complete(int operations) throws IOException {
        for (int done = 0; done < operations; done += batch.size()) {
            int count = pair.queue().poll(batch);
            for (int i = 0; i < count; i++) {
                if (batch.kind(i) == CompletionKind.FAILED) {
                    throw batch.failure(i);
                }
            }
        }
    }

    private static void require(boolean posted) {
        if (!posted) {
            throw new IllegalStateException("an idle endpoint refused a post");
        }
    }
}
