package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceWait;
import weft.device.Host;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.device.WorkQueue;

/** An open device with one domain and one work queue, for tests. */
final class Node implements AutoCloseable {
    static final PathOptions PATH = new PathOptions(0, 4, 4, 7, PathOptions.FOR_EVER);
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final long PATIENCE_SECONDS = 20;

    final Host host = Host.system();
    final Semaphore wakeUps = new Semaphore(0);
    final BlockingQueue<ConnectionId> requests = new LinkedBlockingQueue<>();
    final Device device;
    final ProtectionDomain domain;
    final WorkQueue queue;
    private final ArrayDeque<AutoCloseable> owned = new ArrayDeque<>();
    private ConnectionListener listener;

    Node() throws IOException {
        this(Map.of());
    }

    Node(Map<String, String> settings) throws IOException {
        device = new ShmDeviceProvider().open(host, Settings.of(settings));
        Adapter adapter = device.adapter(LOOPBACK);
        domain = adapter.createDomain();
        queue = adapter.createWorkQueue(new ReentrantLock(), wakeUps::release);
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    ConnectionListener listen(String address, int port) throws IOException {
        return own(device.listen(new InetSocketAddress(InetAddress.ofLiteral(address), port), requests::add));
    }

    int port() throws IOException {
        if (listener == null) {
            listener = listen("127.0.0.1", 0);
        }
        return listener.address().getPort();
    }

    End request(int port) throws Exception {
        End end = own(new End(this));
        end.request(port);
        return end;
    }

    End accept() throws Exception {
        End end = own(new End(this));
        end.accept(next(requests));
        return end;
    }

    /** Returns this side's end and the server's. */
    End[] connect(Node server) throws Exception {
        End near = request(server.port());
        End far = server.accept();
        assertEquals("established", next(near.events));
        assertEquals("established", next(far.events));
        return new End[] {near, far};
    }

    /** Polls these nodes without sleeping until something holds. */
    static void pollUntil(BooleanSupplier condition, Node... nodes) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < deadline, "timed out");
            for (Node node : nodes) {
                node.queue.poll();
            }
            Thread.yield();
        }
    }

    /** Sleeps whenever there is nothing to do, so that a lost wake-up fails. */
    void sleepUntil(BooleanSupplier condition, boolean nap) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            if (queue.poll() != 0) {
                continue;
            }
            DeviceWait prepared = nap ? queue.prepareWait() : null;
            if (prepared != null) {
                long start = System.nanoTime();
                long patience = TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
                prepared.await(patience);
                assertTrue(System.nanoTime() - start < patience, "a nap was not ended");
            } else if (queue.arm()) {
                assertTrue(wakeUps.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS), "a wake-up was lost");
            }
        }
    }

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T item = queue.poll(PATIENCE_SECONDS, TimeUnit.SECONDS);
        assertNotNull(item, "timed out");
        return item;
    }

    @Override
    public void close() throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
        queue.close();
        domain.close();
        device.close();
        host.close();
    }
}
