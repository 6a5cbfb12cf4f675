package weft.dropin.programs.timed;

import java.io.IOException;

/** Times a repeated step: first unrecorded, for the compiler's sake, and then for as long again. Not thread-safe. */
final class Rounds {
    static final long PHASE_NANOS = Long.getLong("millis", 2000) * 1_000_000;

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
        } else if (last - start > PHASE_NANOS) {
            measuredFrom = last;
        }
        return steps == 0 || last - measuredFrom < PHASE_NANOS;
    }

    double meanMicros() {
        return (last - measuredFrom) / 1e3 / steps;
    }
}
