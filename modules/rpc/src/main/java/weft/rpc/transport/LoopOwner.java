package weft.rpc.transport;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread owns an event loop. The owner is <i>suspended</i> while it runs a program's callback, which may
 * block, even until the loop has turned. A suspension that lasts loses the loop. Thread-safe.
 */
@SuppressWarnings("ReferenceEquality")
public final class LoopOwner {
    /** A suspension can begin just after the timer was set for another, and so lasts at most twice this long. */
    private static final long TIMER_DELAY_MILLIS = 10;

    /** The JDK's own timer will not do: it runs {@code orTimeout}, which waits for the loop. */
    private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform()
                    .name("weft-rpc-watch")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .factory());

    static {
        TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    /** A thread, a {@link Suspension} or null. */
    private final AtomicReference<@Nullable Object> holder = new AtomicReference<>();

    private final AtomicBoolean watching = new AtomicBoolean();
    private final Runnable onLost;

    /** One callback's time. Its identity tells it from the same thread's next. */
    public static final class Suspension {
        private final Thread thread = Thread.currentThread();
    }

    /** @param onLost finds the loop another owner */
    LoopOwner(Runnable onLost) {
        this.onLost = onLost;
    }

    public boolean isCurrentThread() {
        return holder.get() == Thread.currentThread();
    }

    boolean isNobody() {
        return holder.get() == null;
    }

    public boolean tryAcquire() {
        return holder.get() == null && holder.compareAndSet(null, Thread.currentThread());
    }

    void release() {
        holder.set(null);
    }

    /** Only the owner calls this. It must then leave the loop alone, unless it can {@link #resume}. */
    public void suspend(Suspension suspension) {
        holder.set(suspension);
        watch(suspension);
    }

    /** Makes this thread the owner again and returns its suspension, or returns null if it has none or lost the loop. */
    public @Nullable Suspension resume() {
        return holder.get() instanceof Suspension suspension
                        && suspension.thread == Thread.currentThread()
                        && holder.compareAndSet(suspension, suspension.thread)
                ? suspension
                : null;
    }

    /** One timer at a time is enough, because it goes on to whichever suspension it finds. */
    private void watch(Suspension suspension) {
        if (!watching.get() && watching.compareAndSet(false, true) && !later(() -> expire(suspension))) {
            watching.set(false);
        }
    }

    /** Runs a short task soon, or returns false if the process cannot start the timer's thread. */
    static boolean later(Runnable task) {
        try {
            var _ = TIMER.schedule(task, TIMER_DELAY_MILLIS, TimeUnit.MILLISECONDS);
            return true;
        } catch (OutOfMemoryError _) {
            return false;
        }
    }

    private void expire(Suspension suspension) {
        boolean lost = holder.compareAndSet(suspension, null);
        watching.set(false);
        if (holder.get() instanceof Suspension later) {
            watch(later);
        }
        if (lost) {
            onLost.run();
        }
    }
}
