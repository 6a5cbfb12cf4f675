package weft.device.tcp;

import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import weft.device.Host;
import weft.device.internal.PeerUsers;
import weft.device.internal.Timers;

/**
 * The device's thread: it runs handshakes, timers and lingering closes, and watches the sockets of armed queues. It
 * carries no data while someone polls. Thread-safe.
 */
final class Reactor {
    private static final long JOIN_MILLIS = 5000;

    private final Selector selector;
    private final Thread thread;
    private final Timers timers = new Timers();
    private final List<SelectionKey> ready = new ArrayList<>();
    private final Consumer<SelectionKey> collect = ready::add;
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Lock selecting = new ReentrantLock(true);
    private final AtomicInteger intruders = new AtomicInteger();
    private final PeerUsers peerUsers = new PeerUsers(this::schedule);
    private volatile boolean closed;

    Reactor() throws IOException {
        selector = Platform.selector();
        thread = Thread.ofPlatform().name("weft-tcp").daemon().unstarted(this::run);
        thread.start();
    }

    boolean isCurrentThread() {
        return thread.equals(Thread.currentThread());
    }

    PeerUsers peerUsers() {
        return peerUsers;
    }

    void execute(Runnable task) {
        schedule(0, task);
    }

    /** Cancelling it from another thread may come too late. */
    Host.Timer schedule(long delayNanos, Runnable task) {
        Timers.Entry timer = timers.new Entry(task);
        if (timers.start(timer, delayNanos)) {
            wake();
        }
        return timer;
    }

    /** Replaces what a channel is watched for. {@code onReady} may also run when it is not ready. */
    void watch(SelectableChannel channel, int operations, Runnable onReady) {
        try {
            channel.register(selector, operations, onReady);
        } catch (ClosedChannelException | CancelledKeyException | ClosedSelectorException _) {
            return;
        }
        if (operations != 0) {
            wake();
        }
    }

    /** Closes a channel. The selector holds on to its descriptor until the next round, which this brings about. */
    void release(SelectableChannel channel) {
        Platform.close(channel);
        wake();
    }

    /** Frees a channel's port now. The caller does the round itself: our thread may be waiting for a lock of theirs. */
    void releaseNow(SelectableChannel channel) {
        Platform.close(channel);
        intruders.incrementAndGet();
        wake();
        selecting.lock();
        try {
            selector.selectNow(_ -> {});
        } catch (IOException | ClosedSelectorException _) {
            // Without a selector nothing holds the descriptor.
        } finally {
            intruders.decrementAndGet();
            selecting.unlock();
        }
    }

    void close() {
        closed = true;
        wake();
        try {
            if (!isCurrentThread()) {
                thread.join(JOIN_MILLIS);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void wake() {
        if (asleep.compareAndSet(true, false)) {
            selector.wakeup();
        }
    }

    private void run() {
        try (selector) {
            while (!closed) {
                select();
                for (int i = 0; i < ready.size(); i++) {
                    runSafely((Runnable) ready.get(i).attachment());
                }
                ready.clear();
                runTimers();
            }
            selector.keys().forEach(key -> Platform.close(key.channel()));
        } catch (IOException e) {
            report(e);
        }
    }

    private void select() throws IOException {
        selecting.lock();
        try {
            Thread.interrupted(); // A handler's interrupt would turn every sleep into a spin.
            asleep.set(true); // Before looking, so that whoever adds work afterwards wakes the selector.
            long nanos = closed || intruders.get() > 0 ? 0 : timers.nanosToNext();
            if (nanos <= 0) {
                selector.selectNow(collect);
            } else {
                selector.select(collect, nanos == Long.MAX_VALUE ? 0 : Math.ceilDiv(nanos, 1_000_000));
            }
            asleep.set(false);
        } finally {
            selecting.unlock();
        }
    }

    private void runTimers() {
        long now = System.nanoTime();
        for (Runnable task = timers.takeDue(now); task != null; task = timers.takeDue(now)) {
            runSafely(task);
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

    private static void report(Throwable failure) {
        System.getLogger("weft").log(System.Logger.Level.ERROR, "a task of the tcp device failed", failure);
    }
}
