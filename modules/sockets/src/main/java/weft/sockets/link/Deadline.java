package weft.sockets.link;

import java.util.concurrent.TimeUnit;

/** The end of a wait, on the clock of {@link System#nanoTime}. */
public record Deadline(long start, long nanos) {
    /** The time-out of a wait that has none. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final Deadline NONE = new Deadline(0, NEVER);

    /** Starts the clock. */
    public static Deadline after(long nanos) {
        return nanos == NEVER ? NONE : new Deadline(System.nanoTime(), nanos);
    }

    /** Converts one of the JDK's time-outs, for which 0 means none. */
    public static long nanosOf(long millis) {
        return millis == 0 ? NEVER : TimeUnit.MILLISECONDS.toNanos(millis);
    }

    /** The nanoseconds left, or {@link #NEVER}. */
    public long remaining() {
        return nanos == NEVER ? NEVER : Math.max(0, nanos - (System.nanoTime() - start));
    }

    /** What is left as one of the JDK's time-outs: 0 for none, and otherwise at least 1. */
    public int remainingMillis() {
        return nanos == NEVER ? 0 : Math.clamp(Math.ceilDiv(remaining(), 1_000_000), 1, Integer.MAX_VALUE);
    }

    /** Whether no time is left. */
    public boolean hasPassed() {
        return remaining() == 0;
    }
}
