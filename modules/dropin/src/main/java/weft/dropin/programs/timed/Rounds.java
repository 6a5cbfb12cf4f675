package weft.dropin.programs.timed;

import java.io.IOException;

/** Times a repeated step, after a warm-up that is long because the compiler has no core to itself. Not thread-safe. */
final class Rounds {
    private static final long WARM_NANOS = 10_000_000_000L;
    private static final long TIMED_NANOS = 3_000_000_000L;

    private final long start = System.nanoTime();
    private long last = start;
    private long measuredFrom;
    private long steps;

    interface Step {
        void run() throws IOException;
    }

    /** The mean microseconds that a step takes. */
    static double time(Step step) throws IOException {
        Rounds rounds = new Rounds();
        do {
            step.run();
        } while (rounds.next());
        return rounds.meanMicros();
    }

    /** Ends a step, and returns whether to take another. */
    boolean next() {
        last = System.nanoTime();
        if (measuredFrom != 0) {
            steps++;
        } else if (last - start > WARM_NANOS) {
            measuredFrom = last;
        }
        return steps == 0 || last - measuredFrom < TIMED_NANOS;
    }

    double meanMicros() {
        return (last - measuredFrom) / 1e3 / steps;
    }
}
