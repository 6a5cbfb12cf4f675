package weft.provider.support;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.Reason;

/** The timers that fail an endpoint which takes too long to connect or to close. Guarded by the queue's lock. */
final class Deadlines {
    private final BaseEndpoint endpoint;
    private Host.@Nullable Timer overall;
    private Host.@Nullable Timer attempt;

    Deadlines(BaseEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    void limitConnecting() {
        long nanos = connectNanos();
        set(nanos, () -> {
            if (!endpoint.wasEstablished()) {
                timeOut("no answer within " + nanos / 1_000_000
                        + " ms; check that the peer is running and accepts connections");
            }
        });
    }

    /** Gives one device half of the time to connect, so that some is left for the next. */
    void limitAttempt(Session session) {
        attempt = session.after(connectNanos() / 2, () -> {
            if (!endpoint.wasEstablished()) {
                session.fail(Reason.UNREACHABLE, "there was no answer");
            }
        });
    }

    /** Lets a close go on for as long as {@code progress} keeps changing. */
    void limitClosing(LongSupplier progress) {
        long nanos = endpoint.settings.get(CoreSettings.CLOSE_TIMEOUT).toNanos();
        long before = progress.getAsLong();
        set(nanos, () -> {
            if (progress.getAsLong() != before) {
                limitClosing(progress);
            } else {
                timeOut(closeStalled(nanos));
            }
        });
    }

    static String closeStalled(long nanos) {
        return "the peer took nothing for " + nanos / 1_000_000
                + " ms while closing, so data may be lost; raise close_timeout if it is only slow";
    }

    void cancel() {
        if (overall != null) {
            overall.cancel();
            overall = null;
        }
        if (attempt != null) {
            attempt.cancel();
            attempt = null;
        }
    }

    private long connectNanos() {
        return Math.min(TimeUnit.NANOSECONDS.convert(endpoint.options.timeout()), Long.MAX_VALUE / 4);
    }

    private void set(long nanos, Runnable onExpiry) {
        cancel();
        overall = endpoint.queue.after(nanos, onExpiry);
    }

    private void timeOut(String why) {
        endpoint.onFailed(Reason.TIMED_OUT, why, null);
    }
}
