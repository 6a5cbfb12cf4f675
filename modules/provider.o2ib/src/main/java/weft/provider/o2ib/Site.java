package weft.provider.o2ib;

import weft.device.Host;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;

/**
 * Where a connection runs.
 *
 * @param fabric for the clock, memory and counters
 * @param queue whose lock guards the connection
 * @param tuning its settings
 * @param wake asks for a pump before the lock is released
 */
record Site(ProtocolContext fabric, ProgressQueue queue, Tuning tuning, Runnable wake) {
    Host host() {
        return fabric.host();
    }

    /** Runs an event with the lock, and then pumps. The event checks that it is still wanted. */
    void locked(Runnable event) {
        queue.enter();
        try {
            event.run();
            wake.run();
        } finally {
            queue.exit();
        }
    }

    Host.Timer after(long delayNanos, Runnable event) {
        return queue.after(delayNanos, () -> locked(event));
    }
}
