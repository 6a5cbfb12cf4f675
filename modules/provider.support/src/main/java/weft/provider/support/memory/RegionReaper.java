package weft.provider.support.memory;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.MemberRegistry;

/**
 * Frees closed regions once no pending operation uses them. One sweep over the fabric's members, on the host's thread,
 * serves all regions that were closed since the last. That spares the data path a reference count, and a close the
 * members' locks. Every method needs the monitor {@code guard}.
 */
final class RegionReaper {
    private static final long FIRST_DELAY_NANOS = 1_000_000;
    private static final long LONGEST_DELAY_NANOS = 1_000_000_000;
    private static final long DELAY_PER_MEMBER_NANOS = 10_000;
    private static final long PATIENCE_NANOS = 250_000_000;

    private final Host host;
    private final MemberRegistry members;
    private final Object guard;
    private final Set<FabricRegion> waiting = new LinkedHashSet<>();
    private Host.@Nullable Timer timer;
    private long delayNanos;
    private long shortestDelayNanos = FIRST_DELAY_NANOS;
    private long sweeps;

    RegionReaper(Host host, MemberRegistry members, Object guard) {
        this.host = host;
        this.members = members;
        this.guard = guard;
    }

    void add(FabricRegion region) {
        waiting.add(region);
        sweepWithin(shortestDelayNanos);
    }

    /** Waits briefly for a sweep, if any region waits for one. Returns whether it made sense to. */
    boolean awaitSweep() {
        if (waiting.isEmpty() || !host.realTime()) {
            return false;
        }
        long wanted = sweeps + 2; // A sweep that is under way may have begun before the last close.
        long deadline = host.nanoTime() + PATIENCE_NANOS;
        try {
            for (long left = PATIENCE_NANOS;
                    left > 0 && sweeps < wanted && !waiting.isEmpty();
                    left = deadline - host.nanoTime()) {
                sweepWithin(0);
                TimeUnit.NANOSECONDS.timedWait(guard, left);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return true;
    }

    /** Frees everything, as the fabric has no member left. */
    void close() {
        waiting.forEach(FabricRegion::free);
        waiting.clear();
    }

    private void sweepWithin(long nanos) {
        if (timer == null || nanos < delayNanos) {
            if (timer != null) {
                timer.cancel();
            }
            delayNanos = nanos;
            timer = host.schedule(nanos, this::sweep);
        }
    }

    private void sweep() {
        List<FabricRegion> due;
        synchronized (guard) {
            timer = null;
            due = List.copyOf(waiting);
        }
        RegionIndex index = new RegionIndex();
        due.forEach(index::add);
        Set<FabricRegion> used = new HashSet<>();
        List<FabricMember> all = members.all();
        for (FabricMember member : all) {
            member.forEachBuffer(buffer -> index.find(buffer, (region, _) -> {
                used.add(region);
                return false;
            }));
        }
        for (FabricRegion region : due) {
            synchronized (guard) {
                if (!used.contains(region) && region.free()) {
                    waiting.remove(region);
                }
            }
        }
        synchronized (guard) {
            // Sweeps take a bounded share of the host's thread, however many members there are.
            shortestDelayNanos =
                    Math.clamp(all.size() * DELAY_PER_MEMBER_NANOS, FIRST_DELAY_NANOS, LONGEST_DELAY_NANOS);
            if (!waiting.isEmpty() && timer == null) {
                sweepWithin(Math.clamp(2 * delayNanos, shortestDelayNanos, LONGEST_DELAY_NANOS));
            }
            sweeps++;
            guard.notifyAll();
        }
    }
}
