package weft.provider.o2ib;

import org.jspecify.annotations.Nullable;
import weft.device.Host;

/**
 * A connection's one timer, for the operation time-out and the keepalive. The data path reads no clock: the timer ticks
 * while anything happens, and notes the time for what it sees. An idle connection ticks only for its keepalives.
 */
final class Watchdog {
    // A transfer is first seen up to a tick late, and so is its expiry: a quarter of the time-out in all.
    private static final int TICKS_PER_TIMEOUT = 8;

    /** What the time-out measures. */
    enum Patience {
        /** Each operation, as Lustre does. */
        PER_OPERATION,
        /** The peer's silence while operations wait, so that a reader may take its time. */
        WHILE_HEARD
    }

    private final Site site;
    private final Port port;
    private final Credits credits;
    private final Transfers transfers;
    private final Inbox inbox;
    private final Patience patience;
    private final long timeoutNanos;
    private final long keepaliveNanos;
    private final long tickNanos;

    private Host.@Nullable Timer timer;
    private int generation;
    private boolean ticking;
    private boolean expired;
    private long postsSeen;
    private long arrivalsSeen;
    private long lastSendNanos;

    Watchdog(Site site, Port port, Credits credits, Transfers transfers, Inbox inbox, Patience patience) {
        this.site = site;
        this.port = port;
        this.credits = credits;
        this.transfers = transfers;
        this.inbox = inbox;
        this.patience = patience;
        this.timeoutNanos = site.tuning().timeoutNanos();
        this.keepaliveNanos = site.tuning().keepaliveNanos();
        this.tickNanos = Math.min(timeoutNanos, keepaliveNanos > 0 ? keepaliveNanos : timeoutNanos) / TICKS_PER_TIMEOUT;
        this.lastSendNanos = site.host().nanoTime();
        if (keepaliveNanos > 0) {
            schedule(keepaliveNanos);
        }
    }

    /** Something has been queued or sent. */
    void onActivity() {
        if (!ticking) {
            ticking = true;
            schedule(tickNanos);
        }
    }

    boolean hasExpired() {
        return expired;
    }

    void stop() {
        generation++;
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void schedule(long delayNanos) {
        stop();
        int scheduled = generation;
        timer = site.after(delayNanos, () -> {
            if (scheduled == generation) {
                site.queue().progress(); // If this process was the one that stood still, the answers are here.
            }
            if (scheduled == generation) {
                tick(site.host().nanoTime());
            }
        });
    }

    private void tick(long now) {
        boolean sent = port.posted() != postsSeen;
        boolean heard = inbox.arrivals() != arrivalsSeen;
        postsSeen = port.posted();
        arrivalsSeen = inbox.arrivals();
        expired = transfers.longestWait(now, heard && patience == Patience.WHILE_HEARD) >= timeoutNanos;

        boolean keepaliveDue = !sent && keepaliveNanos > 0 && now - lastSendNanos >= keepaliveNanos;
        credits.keepaliveDue |= keepaliveDue;
        if (sent || keepaliveDue) {
            lastSendNanos = now;
        }

        ticking = sent || transfers.count() > 0;
        if (ticking) {
            schedule(tickNanos);
        } else if (keepaliveNanos > 0) {
            schedule(lastSendNanos + keepaliveNanos - now);
        }
    }
}
