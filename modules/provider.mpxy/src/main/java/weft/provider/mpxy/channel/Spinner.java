package weft.provider.mpxy.channel;

/**
 * Waits by giving way to other threads. Two clients and their daemon can outnumber the cores, and then a thread that
 * only spins keeps out the very one that it waits for. Not thread-safe.
 */
public final class Spinner {
    // Giving way to a thread that does not give way in turn costs a whole time slice, where a sleeper would be woken.
    private static final long CROWDED_NANOS = 1_000_000;
    private static final int REST_PER_LOSS = 16;
    private static final long LONGEST_REST_NANOS = 200_000_000;

    private final long budgetNanos;
    private long restUntil = System.nanoTime();
    private long start;
    private boolean spinning;

    /** Creates one that spins for at most this long in each wait. */
    public Spinner(long budgetNanos) {
        this.budgetNanos = budgetNanos;
    }

    /** Ends the current wait. */
    public void reset() {
        spinning = false;
    }

    /** Gives way once, or returns false if it is time to sleep. */
    public boolean giveWay() {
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
