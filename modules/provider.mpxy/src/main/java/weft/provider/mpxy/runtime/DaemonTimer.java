package weft.provider.mpxy.runtime;

import weft.device.Host;
import weft.provider.mpxy.wire.Mcm;

/** A timer that runs under the daemon's lock. It retransmits a datagram or enforces a deadline, one at a time. */
public final class DaemonTimer {
    private final DaemonRuntime runtime;
    private Host.Timer timer = () -> {};
    private int generation;

    public DaemonTimer(DaemonRuntime runtime) {
        this.runtime = runtime;
    }

    /** Sends now and after each wait, and runs {@code onExhausted} after the last wait. */
    public void repeat(Mcm.Op op, McmRetries retries, Runnable send, Runnable onExhausted) {
        repeat(op, retries, send, onExhausted, 1);
    }

    private void repeat(Mcm.Op op, McmRetries retries, Runnable send, Runnable onExhausted, int number) {
        send.run();
        after(retries.waitNanos(number), () -> {
            if (number == retries.count()) {
                onExhausted.run();
                return;
            }
            runtime.count(
                    switch (op) {
                        case REQ -> DaemonCounter.CM_ERR_REQ_RETRY;
                        case REP -> DaemonCounter.CM_ERR_REP_RETRY;
                        default -> DaemonCounter.CM_ERR_DREQ_RETRY;
                    });
            repeat(op, retries, send, onExhausted, number + 1);
        });
    }

    public void after(long nanos, Runnable task) {
        cancel();
        int own = generation;
        timer = runtime.after(nanos, () -> {
            if (own == generation) {
                task.run();
            }
        });
    }

    public void cancel() {
        generation++;
        timer.cancel();
    }
}
