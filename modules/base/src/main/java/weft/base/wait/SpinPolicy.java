package weft.base.wait;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/**
 * Decides how long a poller that has found nothing goes on polling before it sleeps. Not thread-safe.
 *
 * <p>Every wait spins for a few microseconds, which catches the answer of a peer that is awake. A wait spins for several
 * measured wake-ups only while traffic is dense: while events have lately come faster than that. Two peers that wake each
 * other at every hop are dense by this rule, so one of them soon outlasts the other's wake-up, and both stay awake. Paced
 * traffic is not, and costs little more than sleeping.
 *
 * <p>A long spin yields now and then, because the peer may be waiting for this very core. Once a yield has let another
 * thread run, spins yield from their start.
 */
public final class SpinPolicy {
    /** A ceiling with which the poller never sleeps. */
    public static final long FOR_EVER = Long.MAX_VALUE;

    private static final long SHORT_SPIN_NANOS = 2_000;
    private static final long LEAST_LONG_SPIN_NANOS = 60_000;
    private static final int WAKE_UPS_PER_LONG_SPIN = 4;
    private static final long FIRST_WAKE_UP_NANOS = 25_000;
    private static final long SLOWEST_WAKE_UP_NANOS = 100_000;

    private static final long YIELD_EVERY_NANOS = 8_000;
    private static final long EMPTY_YIELD_NANOS = 1_200;

    // Yielding to a thread that never yields costs a whole time slice, whereas a sleeper is woken at once.
    private static final long TIME_SLICE_NANOS = 500_000;
    private static final int REST_PER_SLICE = 16;
    private static final long LONGEST_REST_NANOS = 200_000_000;

    private static final int POLLS_PER_CLOCK = 16;

    // PAUSE costs several polls of shared memory, so the first polls skip it.
    private static final int POLLS_WITHOUT_PAUSE = 1024;

    /** The JVM's count of processors follows the affinity mask and a container's CPU quota. */
    private static final Cores OF_PROCESS = new Cores(Runtime.getRuntime().availableProcessors());

    private final LongSupplier clock;
    private final Runnable yielder;
    private final Cores cores;
    private final long ceilingNanos;

    private long wakeUpNanos = FIRST_WAKE_UP_NANOS;
    private long restUntil;
    private boolean crowded;

    // The events since the last spin that read the clock, and when that spin started.
    private long events;
    private long start;

    // The current spin.
    private int polls;
    private boolean timed;
    private boolean dense;
    private boolean holdsCore;
    private long lastYield;

    /** The cores that a process's long spins may occupy: half of them, so that a CPU quota is left for work. */
    public static final class Cores {
        private final AtomicInteger spare;

        public Cores(int processors) {
            spare = new AtomicInteger(processors / 2);
        }

        private boolean take() {
            return spare.get() > 0 && spare.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
        }
    }

    /** Creates a policy whose spins last at most this long. */
    public SpinPolicy(long ceilingNanos) {
        this(ceilingNanos, System::nanoTime);
    }

    public SpinPolicy(long ceilingNanos, LongSupplier clock) {
        this(ceilingNanos, clock, Thread::yield, OF_PROCESS);
    }

    SpinPolicy(long ceilingNanos, LongSupplier clock, Runnable yielder, Cores cores) {
        this.ceilingNanos = ceilingNanos;
        this.clock = clock;
        this.yielder = yielder;
        this.cores = cores;
        start = clock.getAsLong();
        restUntil = start;
    }

    /** Whether a few polls in a row may find an answer, so that a caller can try them before it reads any clock. */
    public boolean isPrompt() {
        return ceilingNanos != 0 && !crowded;
    }

    public boolean neverSleeps() {
        return ceilingNanos == FOR_EVER;
    }

    /** Ends the spin, if there is one, because a poll has found work. */
    public void onWork() {
        events++;
        stop();
    }

    /** Ends the spin, if there is one, for any other reason. */
    public void stop() {
        polls = 0;
        timed = false;
        if (holdsCore) {
            holdsCore = false;
            cores.spare.incrementAndGet();
        }
    }

    /** Records how long a sleeper took to run after it was woken. */
    public void onWokenAfter(long nanos) {
        if (nanos > 0) {
            wakeUpNanos += (Math.min(nanos, SLOWEST_WAKE_UP_NANOS) - wakeUpNanos) / 8;
        }
    }

    /**
     * Call this after each poll that found nothing. Returns false, having ended the spin, when it is time to sleep or the
     * spin has lasted {@code limitNanos}.
     */
    public boolean keepPolling(long limitNanos) {
        if (ceilingNanos == 0) {
            return false;
        }
        if ((++polls & (POLLS_PER_CLOCK - 1)) != 0 && !crowded) {
            if (polls > POLLS_WITHOUT_PAUSE) {
                Thread.onSpinWait();
            }
            return true; // A prompt answer never pays for the clock.
        }
        boolean more = decide(Math.min(limitNanos, ceilingNanos));
        if (!more) {
            stop();
        }
        return more;
    }

    private boolean decide(long limitNanos) {
        long now = clock.getAsLong();
        long longSpin = Math.max(LEAST_LONG_SPIN_NANOS, WAKE_UPS_PER_LONG_SPIN * wakeUpNanos);
        if (!timed) {
            timed = true;
            dense = now - start < events * longSpin;
            events = 0;
            start = now;
            lastYield = now;
        }
        long spent = now - start;
        if (ceilingNanos == FOR_EVER || spent >= limitNanos) {
            return spent < limitNanos;
        }
        if (!dense) {
            return !crowded && spent < SHORT_SPIN_NANOS;
        }
        if (spent >= longSpin) {
            return false;
        }
        if (crowded) {
            return yieldAt(now);
        }
        if (spent < SHORT_SPIN_NANOS) {
            return true;
        }
        holdsCore = holdsCore || cores.take();
        if (!holdsCore) {
            return yieldAt(now) && crowded;
        }
        if (now - lastYield >= YIELD_EVERY_NANOS) {
            yieldAt(now);
        }
        return true;
    }

    /** Yields, and returns true, unless yielding has lately cost a time slice. */
    private boolean yieldAt(long now) {
        lastYield = now;
        if (now - restUntil < 0) {
            crowded = false;
            return false;
        }
        yielder.run();
        long away = clock.getAsLong() - now;
        crowded = away > EMPTY_YIELD_NANOS;
        if (away > TIME_SLICE_NANOS) {
            restUntil = now + Math.min(away * REST_PER_SLICE, LONGEST_REST_NANOS);
        }
        return true;
    }
}
