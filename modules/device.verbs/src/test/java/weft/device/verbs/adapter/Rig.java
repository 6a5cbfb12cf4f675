package weft.device.verbs.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Settings;
import weft.device.WorkHandler;
import weft.device.WorkQueue;
import weft.device.verbs.StrictAdapter;
import weft.device.verbs.VerbsProvider;

/** The verbs device on the adapter at {@code RDMA_ADDRESS}, with one work queue. It holds the lock except while it waits. */
final class Rig implements AutoCloseable {
    static final PathOptions PATH = new PathOptions(0, 4, 4, 7, PathOptions.FOR_EVER);

    final InetAddress address;
    final ReentrantLock guard = new ReentrantLock(true);
    final Host host = Host.system();
    final AtomicInteger wakeUps = new AtomicInteger();
    final Device device;
    final Adapter adapter;
    final ProtectionDomain domain;
    final WorkQueue queue;
    final MemoryRegion region;

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    interface Opener {
        Device open(Host host) throws DeviceException;
    }

    Rig(Map<String, String> settings) throws DeviceException {
        this(address(), host -> new VerbsProvider().open(host, Settings.of(settings)));
    }

    /** A rig on one of the {@link StrictAdapter}s. */
    Rig(InetAddress strict, Map<String, String> settings) throws DeviceException {
        this(strict, (Opener) host -> StrictAdapter.open(host, Settings.of(settings), -1));
    }

    private Rig(InetAddress address, Opener opener) throws DeviceException {
        this.address = address;
        device = own(opener.open(host));
        guard.lock();
        adapter = device.adapter(address);
        domain = own(adapter.createDomain());
        queue = own(adapter.createWorkQueue(guard, wakeUps::incrementAndGet));
        region = own(domain.allocate(8192, EnumSet.allOf(Access.class)));
    }

    static InetAddress address() {
        String address = System.getenv("RDMA_ADDRESS");
        assumeTrue(address != null, "needs an RDMA adapter; run testing/checks/run");
        return InetAddress.ofLiteral(address);
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    ReliablePair pair(WorkHandler handler, int depth) throws DeviceException {
        return own(domain.createReliablePair(new QueuePairConfig(queue, handler, depth, depth, 64)));
    }

    /** A pair that is connected to itself. */
    ReliablePair loop(WorkHandler handler, int depth) throws DeviceException {
        ReliablePair pair = pair(handler, depth);
        pair.connect(pair.address(), PATH);
        return pair;
    }

    boolean write(ReliablePair pair, long id, int flags) {
        return pair.write(
                id, region.segment(), 0, 64, region.localKey(), region.address() + 4096, region.remoteKey(), flags, 7);
    }

    void pollUntil(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
            boolean idle = queue.poll() == 0;
            guard.unlock();
            LockSupport.parkNanos(idle ? 200_000 : 0);
            guard.lock();
        }
    }

    @Override
    public void close() throws Exception {
        AutoCloseable last = owned.removeLast();
        for (AutoCloseable resource : owned) {
            resource.close();
        }
        guard.unlock();
        last.close();
        host.close();
    }
}
