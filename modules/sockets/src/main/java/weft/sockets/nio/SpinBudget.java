package weft.sockets.nio;

/** Lets a thread spin while that pays, and ever more rarely while it does not. Not thread-safe. */
final class SpinBudget {
    /** Long enough for a sleeping peer to wake and answer, so that two sleepers can find back to spinning. */
    static final long SPIN_NANOS = 60_000;

    private static final boolean SEVERAL_CORES = Runtime.getRuntime().availableProcessors() > 1;
    private static final int FREE_FAILURES = 2;
    private static final int MOST_FAILURES = 10;

    private int failures;
    private int skips;

    boolean shouldSpin() {
        if (skips > 0) {
            skips--;
            return false;
        }
        return SEVERAL_CORES;
    }

    void onSuccess() {
        failures = Math.max(0, failures - 2);
    }

    void onFailure() {
        failures = Math.min(failures + 1, MOST_FAILURES);
        skips = failures <= FREE_FAILURES ? 0 : 1 << (failures - FREE_FAILURES);
    }
}
