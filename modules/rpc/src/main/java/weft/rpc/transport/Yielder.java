package weft.rpc.transport;

import java.util.function.LongSupplier;

/**
 * Gives an event loop's core to the threads that it has woken, before the loop would spin. Their results then come back
 * as a batch. Not thread-safe.
 */
final class Yielder {
    // Yielding to a thread that never blocks costs a whole time slice, so yields then pause for many times as long.
    private static final long TIME_SLICE_NANOS = 500_000;
    private static final int REST_PER_SLICE = 64;
    private static final long LONGEST_REST_NANOS = 1_000_000_000;

    private final LongSupplier clock;
    private final Runnable action;
    private boolean requested;
    private long restUntil;

    Yielder(LongSupplier clock, Runnable action) {
        this.clock = clock;
        this.action = action;
        this.restUntil = clock.getAsLong();
    }

    void request() {
        requested = true;
    }

    /** Returns whether it yielded. */
    boolean yieldIfDue() {
        if (!requested) {
            return false;
        }
        requested = false;
        long start = clock.getAsLong();
        if (start - restUntil < 0) {
            return false;
        }
        action.run();
        long away = clock.getAsLong() - start;
        if (away > TIME_SLICE_NANOS) {
            restUntil = start + Math.min(away * REST_PER_SLICE, LONGEST_REST_NANOS);
        }
        return true;
    }
}
