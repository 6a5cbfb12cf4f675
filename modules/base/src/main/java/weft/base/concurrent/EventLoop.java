package weft.base.concurrent;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A daemon thread that serves a selector, tasks and timers, and sleeps whenever there is nothing to do. The thread
 * starts with the first task, timer or channel, and holds no lock while it calls them. Thread-safe.
 */
public final class EventLoop {
    private static final int TASKS_PER_ROUND = 1024;

    private final String threadName;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Timers timers = new Timers();
    private final List<SelectionKey> ready = new ArrayList<>();
    private final Consumer<SelectionKey> collect = ready::add;
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Lock selecting = new ReentrantLock(true);
    private final AtomicInteger waitingToSelect = new AtomicInteger();
    private volatile @Nullable Running running;
    private volatile boolean closed;

    private record Running(Selector selector, Thread thread) {}

    /** Creates a loop that holds no thread or descriptor yet. */
    public EventLoop(String threadName) {
        this.threadName = threadName;
    }

    /** Starts the thread now, for a caller that wants a failure as a checked exception. Harmless if repeated. */
    public synchronized void start() throws IOException {
        if (running == null && !closed) {
            Selector selector = PlatformChannels.provider().openSelector();
            Thread thread = Thread.ofPlatform().name(threadName).daemon().unstarted(() -> run(selector));
            running = new Running(selector, thread);
            thread.start();
        }
    }

    /** Whether the caller is the loop's thread. */
    public boolean isCurrentThread() {
        Running loop = running;
        return loop != null && loop.thread().equals(Thread.currentThread());
    }

    /** Runs a task after those submitted earlier, and never inside this call. */
    public void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    /** Runs a task after a delay. */
    public Timers.Entry schedule(long delayNanos, Runnable task) {
        Timers.Entry timer = timers.new Entry(task);
        reschedule(timer, delayNanos);
        return timer;
    }

    /** Gives one of this loop's timers a new deadline, without allocating. */
    public void reschedule(Timers.Entry timer, long delayNanos) {
        if (timers.start(timer, delayNanos)) {
            wake();
        }
    }

    /**
     * Sets the operations that a channel is watched for. {@code onReady} may also run when the channel is not ready.
     * Returns false if the channel or the loop has been closed.
     */
    public boolean watch(SelectableChannel channel, int operations, Runnable onReady) {
        Running loop = started();
        if (loop == null) {
            return false;
        }
        try {
            channel.register(loop.selector(), operations, onReady);
        } catch (ClosedChannelException | CancelledKeyException | ClosedSelectorException _) {
            return false;
        }
        if (operations != 0) {
            wake();
        }
        return true;
    }

    /** Closes a channel, and wakes the selector, which keeps the descriptor open until its next round. */
    public void release(SelectableChannel channel) {
        Tasks.closeQuietly(channel);
        wakeIfAsleep(running);
    }

    /**
     * Closes a channel, and returns once its descriptor and port are free. The caller runs the selector's round itself,
     * because the loop's thread may be waiting for a lock that the caller holds.
     */
    public void releaseNow(SelectableChannel channel) {
        Tasks.closeQuietly(channel);
        Running loop = running;
        if (loop == null) {
            return;
        }
        waitingToSelect.incrementAndGet();
        wakeIfAsleep(loop);
        selecting.lock();
        try {
            loop.selector().selectNow(_ -> {});
        } catch (IOException | ClosedSelectorException _) {
            // Without a selector nothing holds the descriptor.
        } finally {
            waitingToSelect.decrementAndGet();
            selecting.unlock();
        }
    }

    /** Runs the tasks already submitted, drops the timers, closes the watched channels and ends the thread. */
    public void close() {
        Running loop;
        synchronized (this) {
            closed = true;
            loop = running;
        }
        if (loop != null) {
            wakeIfAsleep(loop);
            Tasks.join(loop.thread());
        }
    }

    private void wake() {
        wakeIfAsleep(started());
    }

    private void wakeIfAsleep(@Nullable Running loop) {
        if (loop != null && asleep.compareAndSet(true, false)) {
            loop.selector().wakeup();
        }
    }

    /** Returns null if the loop was closed before it started. */
    private @Nullable Running started() {
        if (running == null) {
            try {
                start();
            } catch (IOException e) {
                throw new UncheckedIOException("cannot start the thread " + threadName + ": " + e.getMessage(), e);
            }
        }
        return running;
    }

    private void run(Selector selector) {
        try (selector) {
            while (!closed || !tasks.isEmpty()) {
                select(selector);
                serveChannels(/* listeners= */ true);
                serveChannels(/* listeners= */ false);
                ready.clear();
                Runnable task;
                for (int i = 0; i < TASKS_PER_ROUND && (task = tasks.poll()) != null; i++) {
                    Tasks.runSafely(task);
                }
                long now = System.nanoTime();
                while ((task = timers.takeDue(now)) != null) {
                    Tasks.runSafely(task);
                }
            }
            selector.keys().forEach(key -> Tasks.closeQuietly(key.channel()));
        } catch (IOException e) {
            Tasks.report(e);
        }
    }

    private void select(Selector selector) throws IOException {
        selecting.lock();
        try {
            Thread.interrupted(); // An interrupt left by a handler would turn every sleep into a spin.
            asleep.set(true); // Set before looking for work, so that whoever adds work afterwards wakes the selector.
            long nanos = closed || !tasks.isEmpty() || waitingToSelect.get() > 0 ? 0 : timers.nanosToNext();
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

    private void serveChannels(boolean listeners) {
        for (int i = 0; i < ready.size(); i++) {
            SelectionKey key = ready.get(i);
            if (key.channel() instanceof ServerSocketChannel == listeners && key.isValid()) {
                Tasks.runSafely((Runnable) key.attachment());
            }
        }
    }
}
