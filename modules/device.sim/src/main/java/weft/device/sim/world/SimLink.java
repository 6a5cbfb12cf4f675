package weft.device.sim.world;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * One direction of a kernel's connection. It delivers in order, retries across a partition, and gives up after 20 s.
 */
public final class SimLink {
    private static final long RETRY_LIMIT = 20 * SimWorld.SECOND;

    private final SimNode from;
    private final SimNode to;
    private final Runnable onLost;
    private final Queue<Runnable> messages = new ArrayDeque<>(4);
    private long lastDueAt;
    private boolean lost;

    public SimLink(SimNode from, SimNode to, Runnable onLost) {
        this.from = from;
        this.to = to;
        this.onLost = onLost;
    }

    public void send(Runnable arrival) {
        send(0, arrival);
    }

    public void send(long extraNanos, Runnable arrival) {
        if (!lost && !from.crashed()) {
            long dueAt = Math.max(lastDueAt, from.world.now() + from.network.latency() + extraNanos);
            lastDueAt = dueAt;
            messages.add(arrival);
            from.world.at(dueAt, () -> deliver(dueAt));
        }
    }

    private void deliver(long dueAt) {
        if (lost) {
            return;
        }
        long stuck = from.world.now() - dueAt;
        if (from.network.passes(from, to)) {
            messages.remove().run();
        } else if (stuck < RETRY_LIMIT) {
            from.world.after(SimNetwork.backOff(stuck), () -> deliver(dueAt));
        } else {
            lost = true;
            onLost.run();
        }
    }
}
