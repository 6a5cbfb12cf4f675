package weft.provider.support.progress;

import weft.device.DeviceWait;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * How a thread waits on a queue: it spins while that pays, blocks on the device, and then parks until a device thread
 * wakes it. Every method needs the queue's lock, taken once, and lets it go while the thread sleeps.
 */
final class WaitLoop {
    private static final int SPINS_PER_CLOCK = 16;
    // PAUSE costs several shm polls, so the first spins skip it. An adapter's reply takes hundreds of polls.
    private static final int SPINS_WITHOUT_PAUSE = 1024;
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    // A wait on the device misses interrupts, so it is short. It outlasts the kernel's tick, which spares it a timer.
    private static final long DEVICE_WAIT_NANOS = 12_000_000;

    private final ProgressQueue queue;
    private final QueueLock lock;
    private final DeviceQueues devices;
    private final WaiterList waiters;
    private final Host host;
    private final QueueObserver observer;
    private final SpinBudget budget;

    WaitLoop(
            ProgressQueue queue,
            QueueLock lock,
            DeviceQueues devices,
            WaiterList waiters,
            Host host,
            QueueObserver observer,
            long spinNanos) {
        this.queue = queue;
        this.lock = lock;
        this.devices = devices;
        this.waiters = waiters;
        this.host = host;
        this.observer = observer;
        this.budget = new SpinBudget(host.realTime() ? spinNanos : 0, CORES);
    }

    /** Waits for something that a peer may be about to do, and returns whether it happened. */
    boolean forTraffic(Awaitable what, int wanted, long timeoutNanos) throws FabricException {
        if (lock.isContended()) {
            letOthersIn();
        }
        queue.progress();
        if (what.holds(wanted)) {
            return true;
        }
        if (timeoutNanos <= 0) {
            return false;
        }
        long spinNanos = Math.min(budget.next(), timeoutNanos);
        boolean moved = spinNanos > 0 && pollBriefly();
        if (moved && what.holds(wanted)) {
            return true; // A prompt answer never pays for the clock.
        }
        long start = host.nanoTime();
        moved = moved || spin(what, wanted, start, spinNanos);
        return what.holds(wanted) || keepWaiting(what, wanted, start, timeoutNanos, moved);
    }

    /** Waits for something that takes too long to spin for, and returns whether it happened. */
    boolean forEvent(Awaitable what, int wanted, long timeoutNanos) throws FabricException {
        long start = host.nanoTime();
        for (queue.progress(); !what.holds(wanted); queue.progress()) {
            long left = timeLeft(start, timeoutNanos);
            if (left <= 0) {
                return false;
            }
            park(what, wanted, left);
        }
        return true;
    }

    private boolean keepWaiting(Awaitable what, int wanted, long start, long timeoutNanos, boolean justMoved)
            throws FabricException {
        boolean moved = justMoved;
        boolean mayBlock = true;
        while (!what.holds(wanted)) {
            long left = timeLeft(start, timeoutNanos);
            if (left <= 0) {
                return false;
            }
            if (moved) {
                mayBlock = true;
                moved = attendToOthers(what, wanted) || spinAgain(what, wanted, left);
                continue;
            }
            if (!mayBlock || !waitOnDevice(what, wanted, left)) {
                moved = queue.progress() > 0;
                if (!moved && !what.holds(wanted)) {
                    park(what, wanted, left);
                }
            }
            mayBlock = false;
            moved |= queue.progress() > 0;
        }
        return true;
    }

    /**
     * Traffic that does not end this wait may go on for ever, so the other threads get their turn in between. Returns
     * whether the wait is over.
     */
    private boolean attendToOthers(Awaitable what, int wanted) {
        if (lock.isContended()) {
            letOthersIn();
            return what.holds(wanted);
        }
        waiters.wakeReady();
        return false;
    }

    private boolean spinAgain(Awaitable what, int wanted, long limitNanos) {
        long nanos = Math.min(budget.next(), limitNanos);
        return nanos > 0 && (pollBriefly() || spin(what, wanted, host.nanoTime(), nanos));
    }

    /** The first stretch of a spin, which reads no clock. Returns whether there was traffic. */
    private boolean pollBriefly() {
        for (int spins = 0; spins < SPINS_PER_CLOCK; spins++) {
            if (queue.progress() > 0) {
                budget.paid();
                return true;
            }
        }
        return false;
    }

    /** The rest of a spin: polls until there is traffic, another thread ends the wait, or the time is spent. */
    private boolean spin(Awaitable what, int wanted, long start, long nanos) {
        if (nanos == 0) {
            return false;
        }
        for (int spins = 1; queue.progress() == 0; spins++) {
            if (lock.isContended()) {
                letOthersIn(); // This earns no new budget, or two waiters would keep each other awake.
                if (what.holds(wanted)) {
                    return true;
                }
            }
            if (spins % SPINS_PER_CLOCK == 0) {
                long stretches = spins / SPINS_PER_CLOCK;
                // The estimate includes the stretch before the start, and the one that would follow this.
                if ((host.nanoTime() - start) * (stretches + 2) >= nanos * stretches) {
                    budget.wasted();
                    return false;
                }
            }
            if (spins > SPINS_WITHOUT_PAUSE) {
                Thread.onSpinWait();
            }
        }
        budget.paid();
        return true;
    }

    private boolean waitOnDevice(Awaitable what, int wanted, long left) {
        if (!waiters.isEmpty()
                || waiters.isWaitingOnDevice()
                || Thread.currentThread().isVirtual()
                || !host.realTime()) {
            return false;
        }
        DeviceWait deviceWait = devices.prepareWait();
        if (deviceWait == null) {
            return false;
        }
        WaiterList.Waiter waiter = waiters.enter(what, wanted, deviceWait);
        lock.unlock();
        try {
            deviceWait.await(Math.min(left, DEVICE_WAIT_NANOS));
        } finally {
            queue.enter();
            waiters.leave(waiter);
        }
        return true;
    }

    private void park(Awaitable what, int wanted, long left) {
        WaiterList.Waiter waiter = waiters.enter(what, wanted, null);
        try {
            queue.exit(); // Arms the devices and looks once more; if that ends the wait, the park returns at once.
            long asleep = host.nanoTime();
            host.park(left);
            observer.onSlept(host.nanoTime() - asleep);
        } finally {
            queue.enter();
            waiters.leave(waiter);
        }
    }

    private void letOthersIn() {
        try {
            queue.exit();
            lock.giveWay();
        } finally {
            queue.enter();
        }
    }

    private long timeLeft(long start, long timeoutNanos) throws FabricException {
        if (Thread.currentThread().isInterrupted()) {
            throw new FabricException(Reason.INTERRUPTED, "the thread was interrupted while it waited");
        }
        return timeoutNanos == Long.MAX_VALUE ? timeoutNanos : timeoutNanos - (host.nanoTime() - start);
    }
}
