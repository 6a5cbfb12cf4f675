package weft.provider.support.progress;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import weft.device.Host;

/**
 * Makes progress when nobody polls. A timer checks the queues that the program has used lately, and polls or arms those
 * that the program has left. The timer stops when there is no such queue.
 */
final class BackgroundProgress {
    private static final long FIRST_NANOS = 1_000_000;
    private static final long SLOWEST_NANOS = 8_000_000;

    /** A tick costs as much CPU as a request does, so it is rarer still while no queue has traffic that depends on it. */
    private static final long RESTING_NANOS = 32_000_000;

    private final Host host;
    private final Runnable tick = this::tick;
    private List<ProgressQueue> watched = new ArrayList<>();
    private List<ProgressQueue> sweeping = new ArrayList<>();
    private Host.Timer timer = () -> {};
    private boolean ticking;
    private boolean resting;
    private long periodNanos;

    BackgroundProgress(Host host) {
        this.host = host;
    }

    synchronized void watch(ProgressQueue queue) {
        watched.add(queue);
        periodNanos = FIRST_NANOS;
        if (!ticking) {
            ticking = true;
            timer = host.scheduleAgain(timer, periodNanos, tick);
        } else if (queue.hasDependentTraffic()) {
            stopResting();
        }
    }

    /** Some traffic may now depend on the next tick, which must not be a resting one. */
    synchronized void stopResting() {
        if (resting) {
            resting = false;
            var _ = host.schedule(FIRST_NANOS, this::bringTickForward);
        }
    }

    /** This runs on the thread that ticks, so the timer that it cancels cannot be half-way through. */
    private synchronized void bringTickForward() {
        if (ticking) {
            timer.cancel();
            timer = host.schedule(0, tick);
        }
    }

    private void tick() {
        List<ProgressQueue> round = takeRound();
        int kept = 0;
        int next = 0;
        try {
            for (; next < round.size(); next++) {
                if (round.get(next).sweep()) {
                    Collections.swap(round, next, kept++);
                }
            }
        } finally {
            // After an exception the remaining queues stay watched, and the queue that threw goes last.
            if (next < round.size()) {
                Collections.swap(round, next, round.size() - 1);
            }
            while (next < round.size()) {
                Collections.swap(round, next++, kept++);
            }
            finishRound(round, kept);
        }
    }

    private synchronized List<ProgressQueue> takeRound() {
        List<ProgressQueue> round = watched;
        watched = sweeping;
        sweeping = round;
        // Each tick takes a core from a spinning program, so ticks slow down while the program is busy.
        boolean needed = false;
        for (int i = 0; i < round.size(); i++) {
            needed |= round.get(i).hasDependentTraffic();
        }
        periodNanos = Math.min(periodNanos * 2, needed ? SLOWEST_NANOS : RESTING_NANOS);
        return round;
    }

    private synchronized void finishRound(List<ProgressQueue> round, int kept) {
        for (int i = 0; i < kept; i++) {
            watched.add(round.get(i));
        }
        round.clear();
        ticking = !watched.isEmpty();
        resting = ticking && periodNanos > SLOWEST_NANOS;
        if (ticking) {
            timer = host.scheduleAgain(timer, periodNanos, tick);
        }
    }
}
