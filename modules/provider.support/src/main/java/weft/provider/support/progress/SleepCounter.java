package weft.provider.support.progress;

import java.util.concurrent.atomic.AtomicLong;
import weft.provider.support.common.Counters;

/** Counts the sleeps on a fabric's queues, and passes the other news on. A sleep costs far more than its atomic count. */
public final class SleepCounter implements QueueObserver {
    private final QueueObserver next;
    private final AtomicLong sleeps;
    private final AtomicLong wakeUps;

    public SleepCounter(Counters counters, QueueObserver next) {
        this.next = next;
        this.sleeps = counters.named("sleeps", "");
        this.wakeUps = counters.named("wake_ups", "");
    }

    @Override
    public void onUsed() {
        next.onUsed();
    }

    @Override
    public void onSlept(long nanos) {
        next.onSlept(nanos);
    }

    @Override
    public void onSleep() {
        sleeps.incrementAndGet();
    }

    @Override
    public void onWokenUp() {
        wakeUps.incrementAndGet();
    }
}
