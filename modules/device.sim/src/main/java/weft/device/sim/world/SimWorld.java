package weft.device.sim.world;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.device.Host;

/** The virtual clock, the queue of future events, the seeded random numbers, the injected hazards and the trace. */
public final class SimWorld {
    public static final long MICROSECOND = 1000;
    public static final long MILLISECOND = 1_000_000;
    public static final long SECOND = 1_000_000_000;

    /** Any delay this long stands for "never", and cannot overflow the clock. */
    private static final long NEVER = Long.MAX_VALUE / 4;

    public final SplittableRandom random;

    private final Map<SimHazard, Integer> percents = new EnumMap<>(SimHazard.class);
    private final Set<SimHazard> hazards = EnumSet.noneOf(SimHazard.class);
    private final Thread owner = Thread.currentThread();
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long now;
    private long scheduled;
    private boolean inEvent;
    private boolean unparked;
    private @Nullable Consumer<String> trace;
    private @Nullable Throwable failure;

    public static final class Event implements Comparable<Event>, Host.Timer {
        private final long time;
        private final long order;
        private @Nullable Runnable task;

        private Event(long time, long order, Runnable task) {
            this.time = time;
            this.order = order;
            this.task = task;
        }

        @Override
        public void cancel() {
            task = null;
        }

        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    public SimWorld(long seed) {
        random = new SplittableRandom(seed);
    }

    public long now() {
        return now;
    }

    public boolean inEvent() {
        return inEvent;
    }

    public Event after(long nanos, Runnable task) {
        return at(now + Math.min(nanos, NEVER), task);
    }

    /** Events of the same time run in the order of scheduling. */
    public Event at(long time, Runnable task) {
        checkThread();
        Event event = new Event(Math.max(time, now), scheduled++, task);
        events.add(event);
        return event;
    }

    /** Runs the next event, unless it comes after {@code deadline}. */
    public boolean step(long deadline) {
        checkThread();
        rethrow();
        if (inEvent) {
            throw breach("a background task or a wake-up blocked");
        }
        for (Event next = events.peek(); next != null; next = events.peek()) {
            Runnable task = next.task;
            if (task != null && next.time > deadline) {
                break;
            }
            events.remove();
            if (task != null) {
                now = next.time;
                run(task);
                return true;
            }
        }
        return false;
    }

    public void run(Runnable task) {
        inEvent = true;
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            remember(e);
        } finally {
            inEvent = false;
        }
        rethrow();
    }

    public boolean runUntil(BooleanSupplier condition, long nanos) {
        long deadline = now + Math.clamp(nanos, 0, NEVER);
        while (!condition.getAsBoolean()) {
            if (!step(deadline)) {
                if (nanos >= NEVER) {
                    throw breach("deadlock: the thread waits without limit, and nothing else will ever happen");
                }
                now = Math.max(now, deadline);
                return condition.getAsBoolean();
            }
        }
        return true;
    }

    public void park(long nanos) {
        long limit = strikes(SimHazard.SPURIOUS_WAKE_UPS, 16) ? Math.min(nanos, upTo(MILLISECOND)) : nanos;
        runUntil(() -> unparked || owner.isInterrupted(), limit);
        unparked = false;
    }

    public void unpark() {
        checkThread();
        unparked = true;
    }

    public void inject(SimHazard hazard) {
        hazards.add(hazard);
    }

    public void setPercent(SimHazard hazard, int percent) {
        percents.put(hazard, percent);
    }

    public void calm() {
        hazards.clear();
        percents.clear();
    }

    /** Draws whether an injected hazard strikes now. Its usual rate is one in {@code oneIn}. */
    public boolean strikes(SimHazard hazard, int oneIn) {
        if (!hazards.contains(hazard)) {
            return false;
        }
        Integer percent = percents.get(hazard);
        return percent == null ? random.nextInt(oneIn) == 0 : random.nextInt(100) < percent;
    }

    /** Draws a positive time whose order of magnitude is random too, since races happen at every scale. */
    public long upTo(long nanos) {
        return 1 + random.nextLong(Math.max(1, nanos >> random.nextInt(10)));
    }

    /** Draws how long a thread takes to start running after it has been woken. */
    public long threadDelay() {
        return strikes(SimHazard.SLOW_THREADS, 4) ? upTo(2 * MILLISECOND) : 200 + random.nextLong(2 * MICROSECOND);
    }

    public void trace(Consumer<String> lines) {
        trace = lines;
    }

    public void log(Supplier<String> line) {
        if (trace != null) {
            trace.accept(String.format(Locale.ROOT, "%3d.%09d  %s", now / SECOND, now % SECOND, line.get()));
        }
    }

    /** Records misuse that hardware would answer with corruption, a crash or a hang. */
    public IllegalStateException breach(String what) {
        IllegalStateException breach = new IllegalStateException(what);
        remember(breach);
        return breach;
    }

    public void remember(Throwable thrown) {
        if (failure == null) {
            failure = thrown;
            log(() -> "FAILED: " + thrown);
        }
    }

    public void rethrow() {
        if (failure instanceof RuntimeException e) {
            throw e;
        }
        if (failure instanceof Error e) {
            throw e;
        }
    }

    public void checkThread() {
        if (!Thread.currentThread().equals(owner)) {
            throw new WrongThreadException(
                    "the sim device works only on the thread that first used it; use another device with threads");
        }
    }
}
