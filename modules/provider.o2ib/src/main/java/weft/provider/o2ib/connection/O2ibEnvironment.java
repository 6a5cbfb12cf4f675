package weft.provider.o2ib.connection;

import weft.device.Host;
import weft.provider.support.common.Counters;
import weft.provider.support.link.Session;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.ProgressQueue;

/**
 * What a connection needs from its fabric and its owner.
 *
 * @param queue the queue whose lock guards the connection
 * @param wake asks for the owner to be pumped before the lock is released
 */
public record O2ibEnvironment(
        Host host, Counters counters, Regions regions, ProgressQueue queue, O2ibTunables tunables, Runnable wake) {
    /** The environment of an endpoint's connection. */
    public O2ibEnvironment(Session session, O2ibTunables tunables) {
        this(session.host(), session.counters(), session.regions(), session.queue(), tunables, session::wake);
    }

    /** Runs an event with the lock, and then pumps. The event checks that it is still wanted. */
    public void locked(Runnable event) {
        queue.locked(() -> {
            event.run();
            wake.run();
        });
    }

    public Host.Timer after(long delayNanos, Runnable event) {
        return queue.after(delayNanos, () -> locked(event));
    }
}
