package weft.device.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ControlDatagrams;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Host;

/** The real clock, and one thread that runs tasks, timers and a selector. It sleeps whenever there is nothing to do. */
public final class SystemHost implements Host {
    private static final long CLOSE_MILLIS = 5000;
    private static final int TASKS_PER_ROUND = 1024;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Timers timers = new Timers();
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final List<SelectionKey> ready = new ArrayList<>();
    private final Consumer<SelectionKey> collect = ready::add;
    private final @Nullable SocketFiles files;
    private volatile @Nullable Loop loop;
    private volatile boolean closed;
    private @Nullable PeerUsers peerUsers;

    private record Loop(Selector selector, Thread thread) {}

    private static final class Entropy {
        static final SecureRandom SOURCE = new SecureRandom();
    }

    /** Creates one whose control sockets are TCP's alone. */
    public SystemHost() {
        this.files = null;
    }

    /** Creates one that also listens in these files, and looks there first for a listener on loopback. */
    public SystemHost(SocketFiles files) {
        this.files = files;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public long epochMicros() {
        Instant now = Instant.now();
        return now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
    }

    @Override
    public long randomLong() {
        return Entropy.SOURCE.nextLong();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    @Override
    public Timer schedule(long delayNanos, Runnable task) {
        return start(timers.new Entry(task), delayNanos);
    }

    @Override
    public Timer scheduleAgain(Timer spent, long delayNanos, Runnable task) {
        return spent instanceof Timers.Entry entry && entry.runs(task)
                ? start(entry, delayNanos)
                : schedule(delayNanos, task);
    }

    private Timer start(Timers.Entry entry, long delayNanos) {
        if (timers.start(entry, delayNanos)) {
            wake();
        }
        return entry;
    }

    @Override
    public void park(long nanos) {
        LockSupport.parkNanos(this, nanos);
    }

    @Override
    public void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    public boolean realTime() {
        return true;
    }

    @Override
    public InetAddress lookUp(String name) throws UnknownHostException {
        return InetAddress.getAllByName(name)[0];
    }

    @Override
    public ControlListener listen(InetSocketAddress local, Runnable onReady) throws IOException {
        return files == null
                ? SystemListener.open(this, local, onReady)
                : TwinListener.open(this, files, local, onReady);
    }

    @Override
    public ControlSocket connect(InetSocketAddress remote) throws IOException {
        return files != null && remote.getAddress().isLoopbackAddress()
                ? SystemSocket.connectNearby(this, files, remote)
                : SystemSocket.connect(this, remote);
    }

    @Override
    public ControlDatagrams bind(InetSocketAddress local, Runnable onReady) throws IOException {
        return SystemDatagrams.open(this, local, onReady);
    }

    @Override
    public void close() {
        Loop running;
        synchronized (this) {
            closed = true;
            running = loop;
        }
        if (running == null || running.thread().equals(Thread.currentThread())) {
            return;
        }
        running.selector().wakeup();
        try {
            running.thread().join(CLOSE_MILLIS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized PeerUsers peerUsers() {
        if (peerUsers == null) {
            peerUsers = new PeerUsers(this::schedule);
        }
        return peerUsers;
    }

    /** Starts to watch a channel, or changes what it is watched for. */
    void watch(SelectableChannel channel, int operations, Runnable onReady) throws IOException {
        Loop running = startLoop();
        if (running == null) {
            throw new IOException("the fabric has been closed");
        }
        channel.register(running.selector(), operations, onReady);
        wake();
    }

    /** Closes a channel. The selector holds on to its descriptor until the next round, which this brings about. */
    void release(SelectableChannel channel) {
        closeQuietly(channel);
        wake();
    }

    /** As {@link #release}, but returns only when the descriptor, and so the port, is free. */
    void releaseNow(SelectableChannel channel) {
        closeQuietly(channel);
        Loop running = loop;
        if (running == null || closed) {
            return;
        }
        if (running.thread().equals(Thread.currentThread())) {
            dropCancelledKeys(running.selector());
            return;
        }
        CountDownLatch dropped = new CountDownLatch(1);
        execute(() -> {
            dropCancelledKeys(running.selector());
            dropped.countDown();
        });
        try {
            var _ = dropped.await(CLOSE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private static void dropCancelledKeys(Selector selector) {
        try {
            selector.selectNow(_ -> {});
        } catch (IOException e) {
            report(e);
        }
    }

    private void wake() {
        Loop running = startLoop();
        if (running != null && asleep.compareAndSet(true, false)) {
            running.selector().wakeup();
        }
    }

    private @Nullable Loop startLoop() {
        Loop running = loop;
        if (running != null) {
            return running;
        }
        synchronized (this) {
            if (loop == null && !closed) {
                try {
                    Selector selector = PlatformChannels.provider().openSelector();
                    Thread thread =
                            Thread.ofPlatform().name("weft-fabric").daemon().unstarted(() -> run(selector));
                    loop = new Loop(selector, thread);
                    thread.start();
                } catch (IOException e) {
                    throw new UncheckedIOException("cannot start the fabric's thread: " + e.getMessage(), e);
                }
            }
            return loop;
        }
    }

    private void run(Selector selector) {
        try (selector) {
            while (!closed || !tasks.isEmpty()) {
                select(selector);
                serveSockets(true);
                serveSockets(false);
                ready.clear();
                Runnable task;
                for (int i = 0; i < TASKS_PER_ROUND && (task = tasks.poll()) != null; i++) {
                    runSafely(task);
                }
                long now = System.nanoTime();
                while ((task = timers.takeDue(now)) != null) {
                    runSafely(task);
                }
            }
            selector.keys().forEach(key -> closeQuietly(key.channel()));
        } catch (IOException e) {
            report(e);
        }
    }

    private void select(Selector selector) throws IOException {
        Thread.interrupted(); // An interrupt, as from an arena closed under a copy, would turn every sleep into a spin.
        asleep.set(true); // Before looking, so that whoever adds work afterwards wakes the selector.
        long nanos = closed || !tasks.isEmpty() ? 0 : timers.nanosToNext();
        if (nanos <= 0) {
            selector.selectNow(collect);
        } else {
            selector.select(collect, nanos == Long.MAX_VALUE ? 0 : Math.ceilDiv(nanos, 1_000_000));
        }
        asleep.set(false);
    }

    private void serveSockets(boolean listeners) {
        for (int i = 0; i < ready.size(); i++) {
            SelectionKey key = ready.get(i);
            if (key.channel() instanceof ServerSocketChannel == listeners && key.isValid()) {
                runSafely((Runnable) key.attachment());
            }
        }
    }

    /** One connection's bug must not stop the thread that all the others depend on. */
    private static void runSafely(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            report(e);
        }
    }

    /** Closes the channel, and returns a checked form of the JDK's complaint. */
    static IOException lacksIpv6(SelectableChannel channel, UnsupportedAddressTypeException cause) {
        closeQuietly(channel);
        return new IOException("IPv6 is not available; use an IPv4 address", cause);
    }

    static void closeQuietly(SelectableChannel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            report(e);
        }
    }

    private static void report(Throwable failure) {
        System.getLogger("weft").log(System.Logger.Level.ERROR, "a background task failed", failure);
    }
}
