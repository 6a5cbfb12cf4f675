package weft.provider.support;

/**
 * How long the next wait should spin. Spinning pays only while the peer has a core of its own, so each spin in vain
 * halves the budget, down to none; a full spin now and then, ever more rarely, finds out whether it pays again.
 */
final class SpinBudget {
    private static final long SHORTEST_NANOS = 1000;
    private static final int FIRST_PROBE = 16;
    private static final int RAREST_PROBE = 512;

    private final long ceilingNanos;
    private long nanos;
    private int probeEvery = FIRST_PROBE;
    private int skipped;

    SpinBudget(long ceilingNanos) {
        this.ceilingNanos = ceilingNanos;
        this.nanos = ceilingNanos;
    }

    /** The budget for one spin. If it is not 0, report how the spin went. */
    long next() {
        if (nanos > 0 || ++skipped < probeEvery) {
            return nanos;
        }
        skipped = 0;
        probeEvery = Math.min(probeEvery * 2, RAREST_PROBE);
        return ceilingNanos;
    }

    void paid() {
        nanos = ceilingNanos;
        probeEvery = FIRST_PROBE;
    }

    void wasted() {
        nanos = nanos / 2 < SHORTEST_NANOS ? 0 : nanos / 2;
    }
}
