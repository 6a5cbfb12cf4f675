package weft.bench.trial;

import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import weft.bench.report.Spread;

/** Times how long a cache line takes from one core to another. */
final class CoreDistanceProbe {
    // Indexes of words that share no pair of lines.
    private static final int FORTH = 32;
    private static final int BACK = 64;

    private static final long STOP = -1;
    private static final int TRIPS = 64;
    private static final int BURSTS = 201;
    private static final long LONGEST_NANOS = 200_000_000;

    private final AtomicLongArray words = new AtomicLongArray(3 * FORTH);
    private long sent;

    /** The median of many bursts, since the two threads may start on one core. */
    double nanos() throws InterruptedException {
        Thread echo = Thread.ofPlatform().daemon().start(this::echo);
        var bursts = new ArrayList<Double>();
        long start = System.nanoTime();
        for (long before = start;
                bursts.size() < BURSTS && before - start < LONGEST_NANOS;
                before = System.nanoTime()) {
            burst();
            bursts.add((System.nanoTime() - before) / (2.0 * TRIPS));
        }
        words.setRelease(FORTH, STOP);
        echo.join();
        return Spread.of(bursts).median();
    }

    private void burst() {
        for (int trip = 0; trip < TRIPS; trip++) {
            words.setRelease(FORTH, ++sent);
            awaitChange(BACK, sent - 1);
        }
    }

    private void echo() {
        for (long seen = 0; seen != STOP; words.setRelease(BACK, seen)) {
            seen = awaitChange(FORTH, seen);
        }
    }

    private long awaitChange(int index, long old) {
        long seen;
        while ((seen = words.getAcquire(index)) == old) {
            // No pause instruction: it would add its own delay.
        }
        return seen;
    }
}
