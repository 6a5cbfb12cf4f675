package weft.device.shm;

import org.jspecify.annotations.Nullable;

/**
 * Something that a {@link Poller} polls. While it is active, every poll visits it. While it is parked, its channel is
 * armed, so that the peer sends a doorbell when there is work. Everything but {@link #ring} needs the work queue's
 * lock.
 */
abstract class Source {
    static final int PARKED = -1;

    final Poller poller;

    /** The position among the work queue's active members, or {@link #PARKED}. */
    int index = PARKED;

    /** Whether this member did any work since the last search for idle members. */
    boolean busy;

    /** Whether another thread has requested a poll. Guarded by the work queue's monitor. */
    boolean rung;

    /** Whether this member waits for a shared receive. */
    boolean starved;

    protected boolean closed;

    Source(Poller poller) {
        this.poller = poller;
    }

    /** Does a bounded amount of work, and returns 0 if there was none. */
    abstract int poll();

    abstract boolean hasWork();

    /** The channel through which the peer can wake this member, or null if there is none now. */
    abstract @Nullable Channel channel();

    /** Whether this member can make progress only when the peer consumes an entry. */
    boolean isWaiting() {
        return false;
    }

    /** Called before the channel is armed, since the next poll may be far off. */
    void beforeRest() {}

    /** Collects what other threads have left for this member. Called after {@link #ring}, before the poll. */
    void onRung() {}

    /** Unmaps this member's memory. Called once, after closing and never inside a poll. */
    abstract void release();

    final boolean isClosed() {
        return closed;
    }

    final boolean isParked() {
        return index == PARKED;
    }

    /** Makes this member active, if it is parked. */
    final void activate() {
        if (isParked()) {
            poller.activate(this);
        }
    }

    /** Has this member polled soon, and wakes the work queue's owner. For threads that hold no lock. */
    final void ring() {
        poller.ring(this);
    }
}
