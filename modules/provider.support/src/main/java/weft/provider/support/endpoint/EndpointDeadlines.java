package weft.provider.support.endpoint;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import weft.device.Host;
import weft.fabric.Reason;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;

/** The timers that fail an endpoint which takes too long to connect or to close. Guarded by the queue's lock. */
public final class EndpointDeadlines {
    private final ProgressQueue queue;
    private final long connectNanos;
    private final long closeNanos;
    private final Consumer<String> onTimeout;
    private Host.Timer overall = () -> {};
    private Host.Timer attempt = () -> {};

    EndpointDeadlines(ProgressQueue queue, Duration connect, Duration close, Consumer<String> onTimeout) {
        this.queue = queue;
        this.connectNanos = Math.min(TimeUnit.NANOSECONDS.convert(connect), Long.MAX_VALUE / 4);
        this.closeNanos = close.toNanos();
        this.onTimeout = onTimeout;
    }

    void limitConnecting() {
        overall = queue.after(
                connectNanos,
                () -> onTimeout.accept("no answer within " + connectNanos / 1_000_000
                        + " ms; check that the peer is running and accepts connections"));
    }

    /** Gives one device half of the time to connect, so that some is left for the next. */
    void limitAttempt(Session session) {
        attempt.cancel();
        attempt = session.after(connectNanos / 2, () -> session.fail(Reason.UNREACHABLE, "there was no answer"));
    }

    /** Lets a close go on for as long as {@code progress} keeps changing. */
    void limitClosing(LongSupplier progress) {
        long before = progress.getAsLong();
        overall = queue.after(closeNanos, () -> {
            if (progress.getAsLong() != before) {
                limitClosing(progress);
            } else {
                onTimeout.accept(closeStalled(closeNanos));
            }
        });
    }

    long closeNanos() {
        return closeNanos;
    }

    void cancel() {
        overall.cancel();
        attempt.cancel();
    }

    public static String closeStalled(long nanos) {
        return "the peer took nothing for " + nanos / 1_000_000
                + " ms while closing, so data may be lost; raise close_timeout if it is only slow";
    }
}
