package weft.device.sim.rdma;

import java.util.ArrayDeque;
import java.util.Queue;

/** Posted receives. An entry is taken by a message, and is free again once its completion has been polled. */
class SimReceiveQueue {
    final SimDomain domain;

    private final Queue<SimBuffer> posted = new ArrayDeque<>();
    private final int depth;
    private int used;
    private int visible;

    SimReceiveQueue(SimDomain domain, int depth) {
        this.domain = domain;
        this.depth = depth;
    }

    final boolean post(SimBuffer buffer, int count) {
        if (count > depth - used) {
            return false;
        }
        used += count;
        for (int i = 0; i < count; i++) {
            posted.add(buffer);
        }
        return true;
    }

    /** Makes the posted receives available to arriving messages. */
    final void publish() {
        visible = posted.size();
    }

    final boolean ready() {
        return visible > 0;
    }

    final SimBuffer take() {
        visible--;
        return posted.remove();
    }

    /** Forgets the receives that no message has taken. */
    final void discard() {
        posted.clear();
        visible = 0;
    }

    final void onReported() {
        used--;
    }
}
