package weft.device.sim.rdma;

import java.util.ArrayDeque;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import weft.device.WorkQueue;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** A completion queue, which serves in turn the queue pairs that have something to report. */
final class SimWorkQueue implements WorkQueue, SimResource {
    private static final int BATCH = 64;

    final SimDevice device;

    /** How many queue pairs and shared queues are attached. */
    int users;

    private final SimWorld world;
    private final Lock guard;
    private final Runnable wakeUp;
    private final ArrayDeque<SimPair> ready = new ArrayDeque<>();
    private boolean armed;
    private boolean emptySinceArming;
    private boolean polling;
    private boolean closed;

    SimWorkQueue(SimDevice device, Lock guard, Runnable wakeUp) {
        this.device = device;
        this.world = device.machine.world;
        this.guard = guard;
        this.wakeUp = wakeUp;
        device.machine.opened(this);
    }

    @Override
    public int poll() {
        checkUsable();
        if (polling) {
            throw world.breach("a completion handler polled");
        }
        int limit = world.strikes(SimHazard.REORDERED_COMPLETIONS, 2) ? world.random.nextInt(1, 4) : BATCH;
        int done = 0;
        polling = true;
        try {
            while (done < limit && !ready.isEmpty()) {
                done += serveNext();
            }
        } catch (RuntimeException | Error e) {
            world.remember(e);
            throw e;
        } finally {
            polling = false;
        }
        emptySinceArming |= done == 0;
        return done;
    }

    private int serveNext() {
        if (world.strikes(SimHazard.REORDERED_COMPLETIONS, 2)) {
            for (int skipped = world.random.nextInt(ready.size()); skipped > 0; skipped--) {
                ready.add(ready.remove());
            }
        }
        SimPair pair = ready.remove();
        pair.listed = false;
        if (!pair.hasWork()) {
            return 0;
        }
        pair.serve();
        if (pair.hasWork()) {
            list(pair);
        }
        return 1;
    }

    /**
     * Lists a queue pair for the next poll, with no wake-up: the contract promises none for the results of local calls.
     */
    void list(SimPair pair) {
        if (!pair.listed) {
            pair.listed = true;
            ready.add(pair);
        }
    }

    void wake() {
        if (armed) {
            armed = false;
            world.after(world.threadDelay(), this::callWakeUp);
        }
    }

    private void callWakeUp() {
        if (!closed && device.machine.alive()) {
            wakeUp.run();
        }
    }

    @Override
    public boolean arm() {
        checkUsable();
        boolean hardware = device.machine.model.hardware();
        if (!hardware && !ready.isEmpty()) {
            return false;
        }
        if (!armed) {
            armed = true;
            emptySinceArming = !hardware; // Hardware signals no completion that preceded the arming.
            if (world.strikes(SimHazard.SPURIOUS_WAKE_UPS, 8)) {
                world.after(world.upTo(SimWorld.MILLISECOND), this::callWakeUp);
            }
        }
        return emptySinceArming && ready.isEmpty();
    }

    void checkUsable() {
        world.checkThread();
        if (closed) {
            throw world.breach(this + " was used after it had been closed");
        }
        if (guard instanceof ReentrantLock lock && !lock.isHeldByCurrentThread()) {
            throw world.breach(this + " or one of its queue pairs was used without its lock");
        }
    }

    @Override
    public void close() {
        closed = true;
        if (device.machine.closed(this) && (users > 0 || polling)) {
            throw world.breach(this + " was closed by a handler, or before its queue pairs");
        }
    }

    @Override
    public String toString() {
        return device.machine + " work queue";
    }
}
