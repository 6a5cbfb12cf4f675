package weft.provider.support.endpoint;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import weft.device.Host;
import weft.fabric.stat.Monitor;
import weft.provider.support.common.Counters;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.progress.QueueObserver;

/**
 * Reports endpoints whose sends are stalled. It samples them on the host's thread, and only while a recording, JMX or the
 * log is watching. Until then a busy fabric only checks for a watcher now and then, and an idle fabric sets no timer.
 */
public final class StallDetector implements QueueObserver {

    private static final long SHORTEST_PERIOD_NANOS = 1_000_000;

    private final Host host;
    private final MemberRegistry members;
    private final AtomicLong stalls;
    private final Monitor monitor;
    private final long stallNanos;
    private final Runnable tick = this::tick;
    private Map<EndpointLifecycle, Sender> senders = Map.of();
    private Host.Timer timer = () -> {};
    private boolean ticking;

    public StallDetector(Host host, MemberRegistry members, Counters counters, Monitor monitor) {
        this.host = host;
        this.members = members;
        this.stalls = counters.named("send_stalls", "");
        this.monitor = monitor;
        this.stallNanos = monitor.stallNanos() == 0 ? Long.MAX_VALUE : monitor.stallNanos();
    }

    @Override
    public void onUsed() {
        if (!ticking) {
            ticking = true;
            long period = Math.clamp(stallNanos / 2, SHORTEST_PERIOD_NANOS, 500 * SHORTEST_PERIOD_NANOS);
            timer = host.scheduleAgain(timer, period, tick);
        }
    }

    @Override
    public void onSlept(long nanos) {
        if (nanos >= stallNanos) {
            monitor.onLongWait(nanos);
        }
    }

    private void tick() {
        ticking = false;
        if (!monitor.isWatched() || stallNanos == Long.MAX_VALUE) {
            senders = Map.of();
            return;
        }
        long now = host.nanoTime();
        Map<EndpointLifecycle, Sender> next = new HashMap<>();
        boolean unsettled = false;
        for (FabricMember member : members.all()) {
            if (member instanceof EndpointLifecycle endpoint) {
                Sender known = senders.get(endpoint);
                Sender sender = known != null && known.isAsBefore() ? known.look(now) : new Sender(endpoint);
                unsettled |= !sender.clear;
                next.put(endpoint, sender);
            }
        }
        senders = next;
        if (unsettled) {
            onUsed();
        }
    }

    /** The stall state of one endpoint, which is reset whenever the endpoint accepts data. */
    private final class Sender {
        private final EndpointLifecycle endpoint;
        private final long taken;
        private boolean clear;
        private long progress = EndpointLifecycle.NOT_HELD_UP;
        private long since;
        private long reported;

        Sender(EndpointLifecycle endpoint) {
            this.endpoint = endpoint;
            this.taken = endpoint.accepted();
        }

        boolean isAsBefore() {
            return endpoint.accepted() == taken;
        }

        Sender look(long now) {
            long seen = clear ? EndpointLifecycle.NOT_HELD_UP : endpoint.heldUpAt();
            if (seen == EndpointLifecycle.NOT_HELD_UP) {
                clear = true;
            } else if (seen != progress) {
                progress = seen;
                since = now;
                reported = 0;
            } else if ((now - since) / stallNanos > reported) {
                if (reported == 0) {
                    stalls.incrementAndGet();
                }
                reported = (now - since) / stallNanos;
                monitor.onHeldUp(endpoint.id(), endpoint.remoteAddress(), now - since);
            }
            return this;
        }
    }
}
