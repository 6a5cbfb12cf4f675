package weft.device.shm;

import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceWait;
import weft.device.WorkQueue;

/**
 * A work queue. It polls the members that were busy lately and parks the others, so that idle members cost nothing. It
 * has no descriptor. Other threads never take its lock, but {@linkplain #ring request a poll} instead.
 */
final class Poller implements WorkQueue, DeviceWait {
    /** A member is parked after it has been idle for between one and two of these intervals. */
    private static final long SWEEP_NANOS = 2_000_000;

    private static final int VISITS_PER_CLOCK = 4096;

    final Lock guard;

    private final Runnable wakeUp;
    private final List<Source> retired = new ArrayList<>();
    private Source[] active = new Source[1];
    private int activeCount;
    private int lastBusy;
    private int visits;
    private long lastSweep = System.nanoTime();
    private boolean polling;

    // Guarded by this object's monitor.
    private final ArrayDeque<Source> rung = new ArrayDeque<>(1);
    private volatile boolean anyRung;
    private volatile boolean armed;
    private volatile boolean napping;
    private @Nullable Channel napChannel;
    private int napValue;

    Poller(Lock guard, Runnable wakeUp) {
        this.guard = guard;
        this.wakeUp = wakeUp;
    }

    @Override
    public int poll() {
        if (anyRung) {
            admitRung();
        }
        int done;
        polling = true;
        try {
            // A lone member is never parked, so it needs no book-keeping.
            done = activeCount == 1 ? active[0].poll() : pollEach();
        } finally {
            polling = false;
        }
        while (!retired.isEmpty()) {
            retire(retired.removeLast());
        }
        if (visits >= VISITS_PER_CLOCK) {
            parkIdleSources();
        }
        return done;
    }

    private int pollEach() {
        int done = 0;
        int count = activeCount;
        for (int i = 0; i < count; i++) {
            Source source = active[i];
            int work = source.poll();
            if (work != 0) {
                source.busy = true;
                lastBusy = i;
                done += work;
            }
        }
        visits += count;
        return done;
    }

    @Override
    public boolean arm() {
        if (!armSources(null)) {
            return false;
        }
        synchronized (this) {
            if (anyRung) {
                return false;
            }
            armed = true;
            return true;
        }
    }

    /**
     * Prepares to sleep on the futex of the member that was busy last. The others wake us through the device's thread.
     */
    @Override
    public @Nullable DeviceWait prepareWait() {
        if (napping || activeCount == 0) {
            return null;
        }
        Source likeliest = active[lastBusy < activeCount ? lastBusy : 0];
        Channel channel = likeliest.channel();
        if (channel == null) {
            return null;
        }
        likeliest.busy = true;
        if (armSources(likeliest)) {
            synchronized (this) {
                if (!anyRung) {
                    armed = false;
                    napChannel = channel;
                    napValue = armedValue(likeliest, Channel.WAKE_FUTEX);
                    napping = true;
                    return this;
                }
            }
        }
        channel.arm(armed ? armedValue(likeliest, Channel.RING_SOCKET) : 0);
        return null;
    }

    @Override
    public void await(long nanos) {
        if (napping) {
            Objects.requireNonNull(napChannel).nap(napValue, nanos);
            napping = false;
        }
    }

    @Override
    public synchronized void wakeUp() {
        if (napping) {
            Objects.requireNonNull(napChannel).interruptNap(napValue);
        }
    }

    @Override
    public void close() {
        armed = false;
        wakeUp();
    }

    /** Whether the queue's owner is armed or blocked, and so expects to be woken. */
    boolean isAsleep() {
        return armed || napping;
    }

    /**
     * Wakes a blocked thread that would miss the peer consuming entries which another thread has posted since it
     * blocked.
     */
    void onWaiting(Channel channel) {
        if (napping && !(channel.equals(napChannel) && (napValue & Channel.WAITING) != 0)) {
            wakeUp();
        }
    }

    void ring(Source source) {
        boolean wake;
        synchronized (this) {
            if (!source.rung) {
                source.rung = true;
                rung.add(source);
            }
            anyRung = true;
            wake = armed;
            armed = false;
            wakeUp();
        }
        if (wake) {
            wakeUp.run();
        }
    }

    void activate(Source source) {
        if (source.closed) {
            return;
        }
        if (activeCount == active.length) {
            active = Arrays.copyOf(active, 2 * activeCount);
        }
        source.busy = true;
        source.index = activeCount;
        active[activeCount++] = source;
        Channel channel = source.channel();
        if (channel != null && !isAsleep()) {
            channel.arm(0);
        }
    }

    /** Removes a closed member. Inside a poll the member's code may still be on the stack, so unmapping is put off. */
    void retire(Source source) {
        if (polling) {
            retired.add(source);
            return;
        }
        if (!source.isParked()) {
            remove(source);
        }
        wakeUp(); // Nobody could wake a thread that sleeps on an unmapped channel.
        source.release();
    }

    /** Asks a member's peer for a doorbell. Returns false if there is work already. */
    boolean armSource(Source source) {
        setArmed(source, Channel.RING_SOCKET);
        VarHandle.fullFence();
        return !source.hasWork();
    }

    private boolean armSources(@Nullable Source napper) {
        if (anyRung || anyHasWork()) {
            return false;
        }
        if (activeCount > 1 && !polling) {
            parkIdleSources();
        }
        for (int i = 0; i < activeCount; i++) {
            setArmed(active[i], active[i].equals(napper) ? Channel.WAKE_FUTEX : Channel.RING_SOCKET);
        }
        VarHandle.fullFence(); // Pairs with the fence in ShmChannel.wakePeer.
        return !anyHasWork();
    }

    private boolean anyHasWork() {
        for (int i = 0; i < activeCount; i++) {
            if (active[i].hasWork()) {
                return true;
            }
        }
        return false;
    }

    private static void setArmed(Source source, int how) {
        source.beforeRest();
        Channel channel = source.channel();
        if (channel != null) {
            channel.arm(armedValue(source, how));
        }
    }

    private static int armedValue(Source source, int how) {
        return source.isWaiting() ? how | Channel.WAITING : how;
    }

    private void admitRung() {
        for (Source source = nextRung(); source != null; source = anyRung ? nextRung() : null) {
            if (!source.closed) {
                source.onRung();
                source.activate();
            }
        }
    }

    private synchronized @Nullable Source nextRung() {
        Source source = rung.poll();
        anyRung = !rung.isEmpty();
        if (source != null) {
            source.rung = false;
        }
        return source;
    }

    /** Leaves at least one member active, because a lone member is cheaper to poll than to wake. */
    private void parkIdleSources() {
        visits = 0;
        long now = System.nanoTime();
        if (now - lastSweep < SWEEP_NANOS) {
            return;
        }
        lastSweep = now;
        for (int i = activeCount - 1; i >= 0 && activeCount > 1; i--) {
            Source source = active[i];
            if (!source.busy && i != lastBusy && armSource(source)) {
                remove(source);
            }
            source.busy = false;
        }
    }

    @SuppressWarnings("NullAway") // Nothing reads beyond the count.
    private void remove(Source source) {
        Source last = active[--activeCount];
        if (lastBusy == activeCount) {
            lastBusy = source.index;
        }
        active[source.index] = last;
        last.index = source.index;
        active[activeCount] = null;
        source.index = Source.PARKED;
    }
}
