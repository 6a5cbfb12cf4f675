package weft.provider.support.progress;

import static weft.provider.support.progress.Ownership.NOBODY;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.device.ProcessBarrier;

/**
 * A queue's re-entrant lock. Contenders poll, so a holder must do bounded work.
 *
 * <p>A thread takes the lock with one compare-and-swap, until it has done so many times in a row and becomes the owner.
 * The owner enters with a plain store of its depth and a load of its "revoked" flag. Any other thread sets that flag,
 * runs a {@link ProcessBarrier} and loads the depth, so that at least one of the two sees the other.
 */
final class QueueLock implements Lock {
    /** So many locked entries cost several barriers, which bounds the loss when ownership keeps being revoked. */
    static final int ENTRIES_TO_OWN = 4096;

    private static final int SPINS = 200;
    private static final int YIELDS = 20;
    private static final long PAUSE_NANOS = 50_000;
    private static final VarHandle HOLDER;

    static {
        try {
            HOLDER = MethodHandles.lookup().findVarHandle(QueueLock.class, "holder", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    private final AtomicInteger contenders = new AtomicInteger();
    private final int entriesToOwn;
    private volatile long holder;
    private volatile Ownership owner = NOBODY;
    private volatile @Nullable ProcessBarrier barrier;

    // These belong to the holder.
    private int reentries;
    private long lastHolder;
    private int entries;

    // A reader and a writer that take turns reuse their records, so that changes of owner allocate nothing.
    private Ownership lastOwner = NOBODY;
    private Ownership ownerBefore = NOBODY;

    QueueLock() {
        this(ENTRIES_TO_OWN);
    }

    QueueLock(int entriesToOwn) {
        this.entriesToOwn = entriesToOwn;
    }

    /** Lets threads become owners from now on. */
    void allowOwners(ProcessBarrier available) {
        barrier = available;
    }

    @Override
    public void lock() {
        if (!owner.enter()) {
            lockAsOutsider();
        }
    }

    @Override
    public boolean tryLock() {
        return owner.enter() || tryLockAsOutsider();
    }

    /** The present ownership, which is nobody's if there is no owner. */
    Ownership ownership() {
        return owner;
    }

    @Override
    public void unlock() {
        Ownership current = owner;
        if (current != NOBODY) { // No outsider holds the lock while there is an owner.
            VarHandle.releaseFence();
            current.depth--;
        } else {
            unlockAsOutsider();
        }
    }

    private void lockAsOutsider() {
        if (tryLockAsOutsider()) {
            return;
        }
        contenders.incrementAndGet();
        try {
            for (int turn = 0; holder != 0 || !tryLock(); turn = Math.min(turn + 1, SPINS + YIELDS)) {
                backOff(turn);
            }
        } finally {
            contenders.decrementAndGet();
        }
    }

    private boolean tryLockAsOutsider() {
        long me = Thread.currentThread().threadId();
        if (HOLDER.compareAndSet(this, 0L, me)) {
            return owner == NOBODY || revoke(me);
        }
        if (holder == me) {
            reentries++;
            return true;
        }
        return false;
    }

    /** Ends the ownership and returns true, or gives the lock up again if the owner is inside. */
    private boolean revoke(long me) {
        Ownership current = owner;
        ProcessBarrier fence = barrier;
        boolean outside = false;
        try {
            if (current.thread != me && fence != null && !current.revoked) {
                current.revoked = true;
                fence.run();
            }
            outside = current.isOutside();
        } finally {
            if (outside) {
                owner = NOBODY;
            } else {
                HOLDER.setRelease(this, 0L);
            }
        }
        return outside;
    }

    private void unlockAsOutsider() {
        if (reentries > 0) {
            reentries--;
            return;
        }
        long me = holder;
        entries = me == lastHolder ? entries + 1 : 1;
        lastHolder = me;
        if (entries >= entriesToOwn) {
            becomeOwner(me);
        }
        HOLDER.setRelease(this, 0L);
    }

    private void becomeOwner(long me) {
        entries = 0;
        ProcessBarrier fence = barrier;
        if (fence == null || !fence.isReady() || isContended()) {
            return;
        }
        if (lastOwner.thread != me) {
            Ownership mine = ownerBefore.thread == me ? ownerBefore : new Ownership(me);
            ownerBefore = lastOwner;
            lastOwner = mine;
        }
        lastOwner.revoked = false;
        owner = lastOwner;
    }

    /** Whether some thread owns the queue, so that taking the lock would cost that thread a barrier. */
    boolean isOwned() {
        return owner != NOBODY;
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
            locked = holder == 0 && tryLock();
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
