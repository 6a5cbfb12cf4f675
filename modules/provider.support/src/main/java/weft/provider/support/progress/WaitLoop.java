package weft.provider.support.progress;

import weft.base.wait.SpinPolicy;
import weft.device.DeviceWait;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * How a thread waits on a queue: it spins while that pays, blocks on the device, and then parks until a device thread
 * wakes it. Every method needs the queue's lock, taken once, and lets it go while the thread sleeps.
 */
final class WaitLoop {
    private static final int POLLS_BEFORE_CLOCK = 12;

    // A condition may read a frame ring itself, which sees an answer sooner than a poll and its callbacks do.
    private static final int LOOKS_PER_POLL = 12;
    private static final int VISITS_PER_SPIN = 4;

    // A pure spin looks at its interrupt and at the other waiters this often.
    private static final long LONGEST_SPIN_NANOS = 1_000_000;

    // A wait on the device misses interrupts, so it is short. It outlasts the kernel's tick, which spares it a timer.
    private static final long DEVICE_WAIT_NANOS = 12_000_000;

    private final ProgressQueue queue;
    private final QueueLock lock;
    private final DeviceQueues devices;
    private final WaiterList waiters;
    private final Host host;
    private final QueueObserver observer;
    private final SpinPolicy policy;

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
        this.policy = new SpinPolicy(host.realTime() ? spinNanos : 0, host::nanoTime);
    }

    /** Waits for something that a peer may be about to do, and returns whether it happened. */
    boolean forTraffic(Awaitable what, int wanted, long timeoutNanos) throws FabricException {
        if (lock.isContended()) {
            letOthersIn();
        }
        if (timeoutNanos > 0 && policy.isPrompt()) {
            devices.beforeWait();
        }
        // A prompt answer never pays for the clock.
        for (int polls = 0; polls < POLLS_BEFORE_CLOCK; polls++) {
            boolean moved = queue.progress() > 0;
            boolean more = timeoutNanos > 0 && !moved && policy.isPrompt();
            int looks = lookFor(what, wanted, more ? LOOKS_PER_POLL : 1);
            if (moved || looks > 1 || (looks == 1 && polls > 0)) {
                policy.onWork();
            }
            if (looks > 0) {
                return true;
            }
            if (!more) {
                break;
            }
        }
        return timeoutNanos > 0 && keepWaiting(what, wanted, host.nanoTime(), timeoutNanos);
    }

    /** Returns which of some looks found the condition to hold, from 1, or else 0. */
    private static int lookFor(Awaitable what, int wanted, int most) {
        for (int looks = 1; looks <= most; looks++) {
            if (what.holds(wanted)) {
                return looks;
            }
        }
        return 0;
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

    private boolean keepWaiting(Awaitable what, int wanted, long start, long timeoutNanos) throws FabricException {
        boolean maySpin = true;
        boolean mayBlock = true;
        for (long left = timeoutNanos; left > 0; left = timeLeft(start, timeoutNanos)) {
            boolean moved;
            if (maySpin) {
                moved = spin(what, wanted, Math.min(left, LONGEST_SPIN_NANOS));
                mayBlock = true;
            } else {
                observer.onSleep();
                moved = sleep(what, wanted, left, mayBlock);
                if (moved) {
                    observer.onWokenUp();
                }
                mayBlock = false;
            }
            if (moved) {
                policy.onWork();
            }
            if (what.holds(wanted)) {
                return true;
            }
            maySpin = moved || policy.neverSleeps();
            if (maySpin && attendToOthers(what, wanted)) {
                return true;
            }
        }
        return false;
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

    /** Polls until there is traffic, another thread ends the wait, or the policy says stop. Returns false for the last. */
    private boolean spin(Awaitable what, int wanted, long limitNanos) {
        int visits = 0;
        try {
            while (policy.keepPolling(limitNanos)) {
                if (queue.progress() > 0) {
                    return true;
                }
                if (lock.isContended()) {
                    policy.stop(); // The policy belongs to whoever has the lock.
                    letOthersIn();
                    // Two waiters would keep each other awake if every visit began a new spin.
                    if (what.holds(wanted) || ++visits == VISITS_PER_SPIN) {
                        return what.holds(wanted);
                    }
                }
            }
            return false;
        } finally {
            policy.stop();
        }
    }

    /** Sleeps once, and returns whether there was traffic. */
    private boolean sleep(Awaitable what, int wanted, long left, boolean mayBlock) {
        if (!mayBlock || !waitOnDevice(what, wanted, left)) {
            if (queue.progress() > 0) {
                return true;
            }
            if (!what.holds(wanted)) {
                park(what, wanted, left);
            }
        }
        return queue.progress() > 0 || what.holds(wanted);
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
        policy.onWokenAfter(deviceWait.wakeUpNanos());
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
