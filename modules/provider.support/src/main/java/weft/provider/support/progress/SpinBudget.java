package weft.provider.support.progress;

/**
 * Decides whether the next wait spins. Spinning pays only while the peer has a core of its own, so it stops after a run
 * of wasted spins, and an occasional probe finds out whether it pays again.
 *
 * <p>The budget is the full spin time or zero, though a caller's time-out can still cut a spin short. Two sleeping peers
 * return to spinning only when a spin outlasts the other's wake-up, so a reduced budget would be useless.
 */
final class SpinBudget {
    private static final int PATIENCE = 12;
    // The probes may cost this much for each wait, on average. A process confined to one core seldom has a peer on
    // another.
    private static final long PROBING_NANOS = 300;
    private static final long PROBING_NANOS_ON_ONE_CORE = 10;

    private final long ceilingNanos;
    private final long probeEvery;
    private int patience;
    private long skipped;

    SpinBudget(long ceilingNanos, int cores) {
        this.ceilingNanos = ceilingNanos;
        this.probeEvery = ceilingNanos / (cores > 1 ? PROBING_NANOS : PROBING_NANOS_ON_ONE_CORE);
        this.patience = cores > 1 ? PATIENCE : 1;
    }

    /** The budget for one spin. If it is not 0, report how the spin went. */
    long next() {
        if (patience == 0 && ++skipped < probeEvery) {
            return 0;
        }
        skipped = 0;
        return ceilingNanos;
    }

    void paid() {
        patience = PATIENCE;
    }

    void wasted() {
        patience = Math.max(0, patience - 1);
    }
}
