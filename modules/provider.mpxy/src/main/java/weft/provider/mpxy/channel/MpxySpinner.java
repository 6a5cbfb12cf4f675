package weft.provider.mpxy.channel;

/**
 * Waits by yielding. Two clients and their daemon can outnumber the cores, and then a thread that only spins keeps the
 * thread that it waits for off the core. Not thread-safe.
 */
public final class MpxySpinner {
    // Yielding to a thread that never yields costs a whole time slice, whereas a sleeper is woken at once.
    private static final long CROWDED_NANOS = 1_000_000;
    private static final int REST_PER_LOSS = 16;
    private static final long LONGEST_REST_NANOS = 200_000_000;

    private final long budgetNanos;
    private long restUntil = System.nanoTime();
    private long start;
    private boolean spinning;

    public MpxySpinner(long budgetNanos) {
        this.budgetNanos = budgetNanos;
    }

    /** Ends the current wait. */
    public void reset() {
        spinning = false;
    }

    /** Yields once, or returns false if it is time to sleep. */
    public boolean tryYield() {
        long before = System.nanoTime();
        if (!spinning) {
            spinning = true;
            start = before;
        }
        if (before - start >= budgetNanos || before - restUntil < 0) {
            return false;
        }
        Thread.yield();
        long lost = System.nanoTime() - before;
        if (lost > CROWDED_NANOS) {
            restUntil = before + Math.min(lost * REST_PER_LOSS, LONGEST_REST_NANOS);
        }
        return true;
    }
}
