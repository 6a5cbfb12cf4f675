package weft.sockets.nio;

/** Lets a thread spin while that pays, and ever more rarely while it does not. Not thread-safe. */
final class SpinBudget {

    private static final boolean SEVERAL_CORES = Runtime.getRuntime().availableProcessors() > 1;
    private static final int FREE_FAILURES = 2;
    private static final int MOST_FAILURES = 10;

    private final long nanos;
    private int failures;
    private int skips;

    SpinBudget(long nanos) {
        this.nanos = nanos;
    }

    long nanos() {
        return nanos;
    }

    boolean shouldSpin() {
        if (skips > 0) {
            skips--;
            return false;
        }
        return SEVERAL_CORES && nanos > 0;
    }

    void onSuccess() {
        failures = Math.max(0, failures - 2);
    }

    void onFailure() {
        failures = Math.min(failures + 1, MOST_FAILURES);
        skips = failures <= FREE_FAILURES ? 0 : 1 << (failures - FREE_FAILURES);
    }
}
