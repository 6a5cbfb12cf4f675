package weft.sockets.link;

import java.util.function.BooleanSupplier;

/**
 * Waits without sleeping, for as long as that pays. Unchanged programs often have more threads than cores, so a spinner
 * soon offers its core to others: one of them may be the peer. After spins in vain it tries ever more rarely. Not
 * thread-safe.
 */
public final class SocketSpinner {
    private static final int POLLS_PER_YIELD = 32;
    private static final int FEWEST_YIELDS = 3;

    /** A yield that takes longer than this has let another thread run. */
    private static final long HANDED_OVER_NANOS = 1500;

    /** And one this long went to a thread that does not give the core back, which a sleeper would have displaced. */
    private static final long LOST_NANOS = 1_000_000;

    /** Unless others of this process have had their turns meanwhile, each of which accounts for this much of it. */
    private static final long TURN_NANOS = 100_000;

    private static final int FREE_FAILURES = 2;
    private static final int MOST_FAILURES = 11;

    /** Counts the waits that gave up a core. A count that is lost in a race does no harm. */
    private static int turns;

    private final long limitNanos;
    private boolean crowded;
    private int failures;
    private int skips;

    /** A limit of 0 never spins. */
    public SocketSpinner(long limitNanos) {
        this.limitNanos = limitNanos;
    }

    /** Returns whether the condition came to hold. */
    public boolean spin(BooleanSupplier condition) {
        if (skips > 0 || limitNanos == 0) {
            skips = Math.max(0, skips - 1);
            turns++;
            return false;
        }
        if (!crowded && poll(condition)) {
            return succeed();
        }
        long start = System.nanoTime();
        long before = start;
        for (int yields = 1; ; yields++) {
            int turnsBefore = turns;
            Thread.yield();
            long after = System.nanoTime();
            crowded = after - before > HANDED_OVER_NANOS;
            boolean lost = crowded && after - before > LOST_NANOS + (turns++ - turnsBefore) * TURN_NANOS;
            boolean holds = crowded ? condition.getAsBoolean() : poll(condition);
            if (lost || (!holds && yields >= FEWEST_YIELDS && after - start > limitNanos)) {
                fail();
                return holds;
            }
            if (holds) {
                return succeed();
            }
            before = System.nanoTime();
        }
    }

    private static boolean poll(BooleanSupplier condition) {
        for (int i = 0; i < POLLS_PER_YIELD; i++) {
            if (condition.getAsBoolean()) {
                return true;
            }
            Thread.onSpinWait();
        }
        return false;
    }

    private boolean succeed() {
        failures = Math.max(0, failures - 1);
        return true;
    }

    private void fail() {
        failures = Math.min(failures + 1, MOST_FAILURES);
        skips = failures <= FREE_FAILURES ? 0 : 1 << (failures - FREE_FAILURES);
    }
}
