package weft.provider.mpxy.daemon;

import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.provider.mpxy.wire.Mcm;

/** A connection's one timer: it repeats a datagram, or keeps a deadline. */
final class Repeater {
    private final Daemon daemon;
    private Host.@Nullable Timer timer;
    private int generation;

    Repeater(Daemon daemon) {
        this.daemon = daemon;
    }

    /** Sends now and after each wait, and runs {@code onExhausted} after the last wait. */
    void repeat(Mcm.Op op, Retries retries, Runnable send, Runnable onExhausted) {
        repeat(op, retries, send, onExhausted, 1);
    }

    private void repeat(Mcm.Op op, Retries retries, Runnable send, Runnable onExhausted, int number) {
        send.run();
        after(retries.waitNanos(number), () -> {
            if (number == retries.count()) {
                onExhausted.run();
                return;
            }
            daemon.count(
                    switch (op) {
                        case REQ -> Counter.CM_ERR_REQ_RETRY;
                        case REP -> Counter.CM_ERR_REP_RETRY;
                        default -> Counter.CM_ERR_DREQ_RETRY;
                    });
            repeat(op, retries, send, onExhausted, number + 1);
        });
    }

    void after(long nanos, Runnable task) {
        cancel();
        int own = generation;
        timer = daemon.after(nanos, () -> {
            if (own == generation) {
                task.run();
            }
        });
    }

    void cancel() {
        generation++;
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
