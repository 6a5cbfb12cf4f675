package weft.device.sim;

import java.util.ArrayDeque;
import java.util.Queue;

/** One direction of a kernel's connection: it delivers in order, retries across a partition, and at last gives up. */
final class Link {
    private static final long PATIENCE = 20 * World.SECOND;

    private final Machine from;
    private final Machine to;
    private final Runnable onLost;
    private final Queue<Runnable> messages = new ArrayDeque<>(4);
    private long lastDueAt;
    private boolean lost;

    Link(Machine from, Machine to, Runnable onLost) {
        this.from = from;
        this.to = to;
        this.onLost = onLost;
    }

    void send(Runnable arrival) {
        send(0, arrival);
    }

    void send(long extraNanos, Runnable arrival) {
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
        } else if (stuck < PATIENCE) {
            from.world.after(Network.backOff(stuck), () -> deliver(dueAt));
        } else {
            lost = true;
            onLost.run();
        }
    }
}
