package weft.sockets.link;

import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Actions that each run once, at the next change of something. Thread-safe. */
public final class Waiters {
    private volatile List<Runnable> waiting = List.of();

    /** Adds an action unless it is waiting already. Look at the condition again afterwards. */
    public synchronized void add(Runnable action) {
        if (!waiting.contains(action)) {
            List<Runnable> more = new ArrayList<>(waiting);
            more.add(action);
            waiting = more;
        }
    }

    /** Forgets an action. */
    public synchronized void remove(Runnable action) {
        if (waiting.contains(action)) {
            List<Runnable> fewer = new ArrayList<>(waiting);
            fewer.remove(action);
            waiting = fewer;
        }
    }

    /** Runs and forgets every action. */
    public void wake() {
        if (waiting.isEmpty()) {
            return;
        }
        List<Runnable> due;
        synchronized (this) {
            due = waiting;
            waiting = List.of();
        }
        due.forEach(Runnable::run);
    }

    /**
     * Parks until a condition holds. Whoever makes it hold must call {@link #wake}.
     *
     * @param interruptible whether an interrupt ends the wait; the thread's status is kept either way
     * @return false if the time ran out
     */
    public boolean await(BooleanSupplier condition, long timeoutNanos, boolean interruptible)
            throws InterruptedIOException {
        Thread self = Thread.currentThread();
        Runnable unpark = () -> LockSupport.unpark(self);
        Deadline deadline = Deadline.after(timeoutNanos);
        boolean interrupted = false;
        try {
            while (true) {
                add(unpark);
                if (condition.getAsBoolean()) {
                    return true;
                }
                interrupted |= Thread.interrupted();
                if (interrupted && interruptible) {
                    throw new InterruptedIOException();
                }
                if (deadline.hasPassed()) {
                    return false;
                }
                LockSupport.parkNanos(this, deadline.remaining());
            }
        } finally {
            remove(unpark);
            if (interrupted) {
                self.interrupt();
            }
        }
    }
}
