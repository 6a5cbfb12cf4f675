package weft.bench.jmh;

import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Settings;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.WorkQueue;

/** Posting and polling alone, on a queue pair that is connected to itself. {@code src/main/c/post-poll.c} does the same. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up method.
public class VerbsBenchmark implements WorkHandler {
    private static final int SIZE = 64;
    private static final int DEPTH = 16;

    private final Host host = Host.system();
    private Device device;
    private ProtectionDomain domain;
    private WorkQueue queue;
    private MemoryRegion region;
    private ReliablePair pair;
    private long posted;
    private long completed;

    @Setup
    public void connect() throws DeviceException {
        DeviceProvider verbs = DeviceProvider.installed().stream()
                .filter(provider -> provider.name().equals("verbs"))
                .findFirst()
                .orElseThrow();
        device = verbs.open(host, Settings.of(Map.of()));
        Adapter adapter = device.adapter(new InetSocketAddress(0).getAddress());
        domain = adapter.createDomain();
        queue = adapter.createWorkQueue(
                new ReentrantLock(), () -> {}); // No event comes, so nobody else takes the lock.
        region = domain.allocate(2 * SIZE, Set.of(Access.REMOTE_WRITE));
        pair = domain.createReliablePair(new QueuePairConfig(queue, this, DEPTH, DEPTH, SIZE));
        pair.connect(pair.address(), new PathOptions(0, 0, 0, 7, 0));
    }

    @TearDown
    public void close() {
        pair.close();
        region.close();
        queue.close();
        domain.close();
        device.close();
        host.close();
    }

    @Benchmark
    public int emptyPoll() {
        return queue.poll();
    }

    @Benchmark
    public void writeAndPoll() {
        int flags = Post.SIGNALLED | Post.INLINE;
        if (!pair.write(
                ++posted,
                region.segment(),
                0,
                SIZE,
                region.localKey(),
                region.address() + SIZE,
                region.remoteKey(),
                flags,
                0)) {
            throw new IllegalStateException("the adapter does not take " + SIZE + " bytes inline");
        }
        pair.flush();
        while (completed != posted) {
            queue.poll();
        }
    }

    @Override
    public void onSent(long id) {
        completed = id;
    }

    @Override
    public void onSendFailed(long id, Status status) {
        throw new IllegalStateException(status.description());
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        throw new IllegalStateException(status.description());
    }

    @Override
    public void onBroken(Status status, String detail) {
        throw new IllegalStateException(detail);
    }
}
