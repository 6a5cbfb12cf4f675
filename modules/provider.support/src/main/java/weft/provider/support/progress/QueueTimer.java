package weft.provider.support.progress;

import weft.device.Host;

/**
 * A timer whose task needs a queue's lock. The host's thread serves every queue of the fabric, so when this queue is
 * busy the timer comes back later, and the other queues' deadlines are kept.
 */
final class QueueTimer implements Host.Timer {
    private static final long RETRY_NANOS = 1_000_000;

    private final Host host;
    private final ProgressQueue queue;
    private final Runnable task;
    private volatile Host.Timer scheduled = () -> {};
    private volatile boolean cancelled;

    QueueTimer(Host host, ProgressQueue queue, Runnable task) {
        this.host = host;
        this.queue = queue;
        this.task = task;
    }

    QueueTimer start(long delayNanos) {
        scheduled = host.schedule(delayNanos, this::fire);
        return this;
    }

    @Override
    public void cancel() {
        cancelled = true;
        scheduled.cancel();
    }

    private void fire() {
        if (cancelled) {
            return;
        }
        if (!queue.tryEnter()) {
            start(RETRY_NANOS);
            return;
        }
        try {
            if (!cancelled) {
                task.run();
            }
        } finally {
            queue.exit();
        }
    }
}
