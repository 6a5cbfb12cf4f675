package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.device.WorkQueue;

/** An open device with one domain and one work queue, which polls itself when woken, as a fabric's does. */
final class Node implements AutoCloseable {
    static final PathOptions PATH = new PathOptions(0, 4, 4, 7, PathOptions.FOR_EVER);
    static final int PATIENCE_SECONDS = 20;

    final InetAddress address;
    final Host host = Host.system();
    final Device device;
    final ProtectionDomain domain;
    final WorkQueue queue;
    private final Lock lock = new ReentrantLock();
    private final List<AutoCloseable> owned = Collections.synchronizedList(new ArrayList<>());

    Node() throws IOException {
        this("127.0.0.1", Map.of());
    }

    Node(String address, Map<String, String> settings) throws IOException {
        this.address = InetAddress.ofLiteral(address);
        device = new TcpProvider().open(host, Settings.of(settings));
        Adapter adapter = device.adapter(this.address);
        domain = adapter.createDomain();
        queue = adapter.createWorkQueue(lock, () -> run(() -> {}));
        run(() -> {});
    }

    interface Action {
        void run() throws Exception;
    }

    /** Runs an action under the queue's lock, and leaves the queue armed. */
    void run(Action action) {
        lock.lock();
        try {
            action.run();
            while (queue.poll() > 0 || !queue.arm()) {}
        } catch (Exception e) {
            throw new AssertionError(e);
        } finally {
            lock.unlock();
        }
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.add(resource);
        return resource;
    }

    MemoryRegion allocate(int size) throws IOException {
        return own(domain.allocate(size, Set.of(Access.values())));
    }

    MemoryRegion random(int size) throws IOException {
        MemoryRegion region = allocate(size);
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        region.segment().copyFrom(MemorySegment.ofArray(bytes));
        return region;
    }

    /** Listens, and accepts every request. */
    InetSocketAddress listen(BlockingQueue<End> accepted) throws IOException {
        return own(device.listen(new InetSocketAddress(address, 0), id -> accepted.add(new End(this).accept(id))))
                .address();
    }

    static <T> T take(BlockingQueue<T> queue) throws InterruptedException {
        return Objects.requireNonNull(queue.poll(PATIENCE_SECONDS, TimeUnit.SECONDS), "nothing happened in time");
    }

    @Override
    public void close() {
        for (AutoCloseable resource : List.copyOf(owned).reversed()) {
            run(resource::close);
        }
        run(queue::close);
        device.close();
        host.close();
    }
}
