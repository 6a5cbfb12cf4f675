package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Testbed;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.device.WorkQueue;

/** One open device with a domain and a work queue, and the owner of what a test makes from them. */
final class Side implements AutoCloseable {
    static final Set<Access> ALL_RIGHTS = Set.of(Access.values());

    final DeviceRig rig;
    final InetAddress address;
    final Host host;
    final Device device;
    final Adapter adapter;
    final ProtectionDomain domain;
    final WorkQueue queue;
    final ReentrantLock lock = new ReentrantLock();
    final AtomicInteger wakeUps = new AtomicInteger();

    /** The device's violations that were seen on threads that cannot fail the test. */
    final Queue<String> violations = new ConcurrentLinkedQueue<>();

    private final Thread tester = Thread.currentThread();
    private final List<AutoCloseable> closeFirst = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> closeLast = new CopyOnWriteArrayList<>();
    private volatile Runnable onWakeUp = () -> {};
    private boolean polling;
    private boolean closed;

    Side(DeviceRig rig, Testbed.Place place) throws IOException {
        Settings settings = Settings.of(Map.of());
        this.rig = rig;
        address = place.address();
        host = place.device().openHost(settings);
        device = place.device().open(host, settings);
        adapter = device.adapter(address);
        domain = adapter.createDomain();
        queue = adapter.createWorkQueue(lock, this::wakeUp);
    }

    private void wakeUp() {
        if (lock.isHeldByCurrentThread()) {
            violations.add("the wake-up was called with the queue's lock held");
        }
        wakeUps.incrementAndGet();
        onWakeUp.run();
        wakeTester();
    }

    /** From now on the wake-up itself polls and arms, as a fabric's does. */
    void pollWhenWoken() {
        onWakeUp = () -> locked(() -> {
            while (!closed && (poll() > 0 || !arm())) {}
            return true;
        });
        onWakeUp.run();
    }

    void wakeTester() {
        host.unpark(tester);
    }

    int poll() {
        return locked(() -> {
            polling = true;
            try {
                return queue.poll();
            } finally {
                polling = false;
            }
        });
    }

    boolean arm() {
        return locked(queue::arm);
    }

    void checkInsidePoll() {
        if (!lock.isHeldByCurrentThread() || !polling) {
            violations.add("a completion handler was called outside poll");
        }
    }

    interface Action<T, E extends Exception> {
        T get() throws E;
    }

    <T, E extends Exception> T locked(Action<T, E> action) throws E {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    /** A view that takes the lock around each call. */
    <T> T guarded(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    lock.lock();
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw Objects.requireNonNull(e.getCause());
                    } finally {
                        lock.unlock();
                    }
                }));
    }

    TestPair port() {
        return new TestPair(this);
    }

    TestListener listen() throws IOException {
        return new TestListener(this, new InetSocketAddress(address, 0));
    }

    MemoryRegion allocate(long size) throws IOException {
        return ownLast(domain.allocate(size, ALL_RIGHTS));
    }

    /** A region that holds {@link Bytes#fill}'s sequence from its start. */
    MemoryRegion filled(long size) throws IOException {
        MemoryRegion region = allocate(size);
        Bytes.fill(region.segment(), 0);
        return region;
    }

    /** A region in memory that the device did not allocate. */
    MemoryRegion register(long size, Set<Access> rights) throws IOException {
        return ownLast(domain.register(Arena.ofAuto().allocate(size, Long.BYTES), rights));
    }

    /** Closes a resource after the test, in the reverse order of these calls. */
    <T extends AutoCloseable> T own(T resource) {
        closeFirst.add(resource);
        return resource;
    }

    /** Closes a resource after every queue pair. */
    <T extends AutoCloseable> T ownLast(T resource) {
        closeLast.add(resource);
        return resource;
    }

    @SuppressWarnings("ReferenceEquality")
    void disown(AutoCloseable resource) {
        closeFirst.removeIf(it -> it == resource);
        closeLast.removeIf(it -> it == resource);
    }

    void release(AutoCloseable resource) {
        disown(resource);
        try {
            resource.close();
        } catch (Exception e) {
            throw new AssertionError("closing failed", e);
        }
    }

    void reset() {
        List.copyOf(closeFirst).reversed().forEach(this::release);
        List.copyOf(closeLast).reversed().forEach(this::release);
    }

    @Override
    public void close() {
        try (host;
                device;
                domain) {
            locked(() -> {
                queue.close();
                closed = true;
                return true;
            });
        }
        assertThat(violations).isEmpty();
    }
}
