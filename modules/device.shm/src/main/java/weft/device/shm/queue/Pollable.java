package weft.device.shm.queue;

import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.device.shm.ring.ShmChannel;

/**
 * Something that a {@link ShmWorkQueue} polls. While it is active, every poll visits it. While it is parked, its
 * channel is armed, so that the peer sends a doorbell when there is work. Everything but {@link #requestPoll} needs the
 * work queue's lock.
 */
public abstract class Pollable {
    static final int PARKED = -1;

    /** The second look comes after a wait on the device would have ended anyway, and so disturbs no sleeper. */
    private static final long SECOND_LOOK_NANOS = 15_000_000;

    public final ShmWorkQueue workQueue;

    private final Runnable pollRequest = this::requestPoll;
    private Host.Timer secondLook = () -> {};

    /** The position among the work queue's active members, or {@link #PARKED}. */
    int index = PARKED;

    /** The position of the member that was busy next, the last time that this one was. It may be stale. */
    int successor;

    /** Whether this member did any work since the last search for idle members. */
    boolean busy;

    /** Whether another thread has requested a poll. Guarded by the work queue's monitor. */
    boolean pollRequested;

    /** Whether this member waits for a shared receive. */
    boolean awaitsReceive;

    protected boolean closed;

    public Pollable(ShmWorkQueue workQueue) {
        this.workQueue = workQueue;
    }

    /** Does a bounded amount of work, and returns 0 if there was none. */
    public abstract int poll();

    public abstract boolean hasWork();

    /** The channel through which the peer can wake this member, or null if there is none now. */
    public @Nullable ShmChannel channel() {
        return null;
    }

    /** Whether this member can make progress only when the peer consumes an entry. */
    public boolean isWaiting() {
        return false;
    }

    /** See {@link weft.device.WorkQueue#beforeWait}. */
    public void beforeWait() {}

    /** Tells the peer what has been consumed. Called before arming, since the next poll may be far off. */
    public void publishReadPosition() {}

    /** Collects what other threads have left for this member. Called after {@link #requestPoll}, before the poll. */
    public void onPollRequested() {}

    /** Unmaps this member's memory. Called once, after closing and never inside a poll. */
    public void release() {}

    public final boolean isClosed() {
        return closed;
    }

    public final boolean isParked() {
        return index == PARKED;
    }

    /** Makes this member active, if it is parked. */
    public final void activate() {
        if (isParked()) {
            workQueue.activate(this);
        }
    }

    /** Has this member polled soon, and wakes the work queue's owner. For threads that hold no lock. */
    public final void requestPoll() {
        workQueue.requestPoll(this);
    }

    /** Finds the work of a peer that skipped its fence, and so may have missed that this member was armed. */
    final void lookAgainLater(Host host) {
        secondLook = host.scheduleAgain(secondLook, SECOND_LOOK_NANOS, pollRequest);
    }
}
