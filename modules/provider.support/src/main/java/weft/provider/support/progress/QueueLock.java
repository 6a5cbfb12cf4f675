package weft.provider.support.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;

/**
 * A queue's re-entrant lock. Taking it is one compare-and-swap and releasing it a plain store, where the JDK's locks
 * need a second fence to look for sleepers. In return contenders must poll, so a holder must do bounded work.
 */
final class QueueLock implements Lock {
    private static final int SPINS = 200;
    private static final int YIELDS = 20;
    private static final long PAUSE_NANOS = 50_000;
    private static final VarHandle OWNER;

    static {
        try {
            OWNER = MethodHandles.lookup().findVarHandle(QueueLock.class, "owner", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    private final AtomicInteger contenders = new AtomicInteger();
    private volatile long owner;
    private int reentries;

    @Override
    public void lock() {
        if (!tryLock()) {
            contend();
        }
    }

    @Override
    public boolean tryLock() {
        long me = Thread.currentThread().threadId();
        if (OWNER.compareAndSet(this, 0L, me)) {
            return true;
        }
        if (owner == me) {
            reentries++;
            return true;
        }
        return false;
    }

    @Override
    public void unlock() {
        if (reentries == 0) {
            OWNER.setRelease(this, 0L);
        } else {
            reentries--;
        }
    }

    /** Contends for the lock for some microseconds, without sleeping, and returns whether it got it. */
    boolean tryLockBriefly() {
        if (tryLock()) {
            return true;
        }
        contenders.incrementAndGet();
        boolean locked = false;
        for (int turn = 0; turn < SPINS + YIELDS && !locked; turn++) {
            backOff(turn);
            locked = owner == 0 && tryLock();
        }
        contenders.decrementAndGet();
        return locked;
    }

    boolean isContended() {
        return contenders.get() != 0;
    }

    /** Lets contenders go first, for a caller that does not hold the lock and would otherwise win it every time. */
    void giveWay() {
        for (int turn = 0; turn < SPINS + YIELDS && isContended(); turn++) {
            backOff(turn);
        }
    }

    private void contend() {
        contenders.incrementAndGet();
        for (int turn = 0; owner != 0 || !tryLock(); turn = Math.min(turn + 1, SPINS + YIELDS)) {
            backOff(turn);
        }
        contenders.decrementAndGet();
    }

    private void backOff(int turn) {
        if (turn < SPINS) {
            Thread.onSpinWait();
        } else if (turn < SPINS + YIELDS || Thread.currentThread().isInterrupted()) {
            Thread.yield();
        } else {
            LockSupport.parkNanos(this, PAUSE_NANOS);
        }
    }

    @Override
    public void lockInterruptibly() {
        throw new UnsupportedOperationException("the lock is held too briefly to wait for");
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) {
        throw new UnsupportedOperationException("the lock is held too briefly to wait for");
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("the lock has no conditions");
    }
}
