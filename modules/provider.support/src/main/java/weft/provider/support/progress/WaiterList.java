package weft.provider.support.progress;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Tasks;
import weft.device.DeviceWait;
import weft.device.Host;

/** The threads and callbacks that wait on one queue. Guarded by its lock; allocates nothing once warm. */
public final class WaiterList {
    private static final Awaitable NOTHING = _ -> true;

    private final Host host;
    // Each send asks whether this list is empty, and the exact type spares that a check of its class.
    private final ArrayList<Waiter> waiting = new ArrayList<>();
    private final List<Waiter> spare = new ArrayList<>();
    private boolean waitingOnDevice;
    private boolean waking;
    private boolean calledAgain;

    static final class Waiter {
        private Awaitable what = NOTHING;
        private int wanted;
        private @Nullable Thread thread;
        private @Nullable DeviceWait deviceWait;
        private @Nullable Runnable action;
    }

    WaiterList(Host host) {
        this.host = host;
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Whether a thread sleeps on the device itself, and so watches it for everyone. */
    boolean isWaitingOnDevice() {
        return waitingOnDevice;
    }

    /** Registers the calling thread, which calls {@link #leave} when it wakes. */
    Waiter enter(Awaitable what, int wanted, @Nullable DeviceWait deviceWait) {
        Waiter waiter = add(what, wanted);
        waiter.thread = Thread.currentThread();
        waiter.deviceWait = deviceWait;
        waitingOnDevice |= deviceWait != null;
        return waiter;
    }

    void leave(Waiter waiter) {
        waiting.remove(waiter);
        waitingOnDevice &= waiter.deviceWait == null;
        waiter.thread = null;
        waiter.deviceWait = null;
        retire(waiter);
    }

    public void addAction(Awaitable what, int wanted, Runnable action) {
        add(what, wanted).action = action;
    }

    public void removeAction(Awaitable what, Runnable action) {
        for (int i = 0; i < waiting.size(); i++) {
            if (waiting.get(i).what.equals(what) && action.equals(waiting.get(i).action)) {
                retire(waiting.remove(i));
                return;
            }
        }
    }

    /** Wakes those whose condition holds, and returns whether there were any. */
    boolean wakeReady() {
        calledAgain = waking;
        if (waking) {
            return false; // A callback has re-entered the queue. Recursion would take a frame for each waiter.
        }
        waking = true;
        try {
            boolean woke = false;
            do {
                calledAgain = false;
                woke |= wakeEachReady();
            } while (calledAgain);
            return woke;
        } finally {
            waking = false;
        }
    }

    private boolean wakeEachReady() {
        boolean woke = false;
        for (int i = waiting.size() - 1; i >= 0; i = Math.min(i, waiting.size()) - 1) {
            Waiter waiter = waiting.get(i);
            if (waiter.what.holds(waiter.wanted)) {
                wake(waiting.remove(i));
                woke = true;
            }
        }
        return woke;
    }

    void wakeDeviceWaiter() {
        for (Waiter waiter : waiting) {
            if (waiter.deviceWait != null) {
                waiter.deviceWait.wakeUp();
            }
        }
    }

    private void wake(Waiter waiter) {
        Runnable action = waiter.action;
        if (waiter.deviceWait != null) {
            waiter.deviceWait.wakeUp();
        } else if (waiter.thread != null) {
            host.unpark(waiter.thread);
        } else if (action != null) {
            retire(waiter);
            Tasks.runSafely(action);
        }
    }

    private Waiter add(Awaitable what, int wanted) {
        Waiter waiter = spare.isEmpty() ? new Waiter() : spare.removeLast();
        waiter.what = what;
        waiter.wanted = wanted;
        waiting.add(waiter);
        return waiter;
    }

    private void retire(Waiter waiter) {
        waiter.what = NOTHING; // A spare waiter must not keep a closed endpoint alive.
        waiter.action = null;
        spare.add(waiter);
    }
}
