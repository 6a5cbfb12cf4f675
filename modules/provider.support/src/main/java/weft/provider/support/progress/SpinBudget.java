package weft.provider.support.progress;

/**
 * Whether the next wait should spin. That pays only while the peer has a core of its own, so after a run of spins in
 * vain it stops, and an occasional spin finds out whether it pays again.
 *
 * <p>A spin is whole or not at all. Once two peers both sleep, only a spin that outlasts the other's waking up gets
 * them back to spinning, and a shortened one never does.
 */
final class SpinBudget {
    private static final int PATIENCE = 12;
    // What the occasional spins may cost for each wait. A process confined to one core seldom has a peer on another.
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
