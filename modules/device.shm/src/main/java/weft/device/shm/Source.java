package weft.device.shm;

import org.jspecify.annotations.Nullable;

/**
 * Something that a {@link Poller} polls. It is either active, and looked at by every poll, or parked: armed, so that its
 * peer rings when there is work. Everything but {@link #ring} needs the queue's lock.
 */
abstract class Source {
    static final int PARKED = -1;

    final Poller poller;

    /** Its place among the active sources, or {@link #PARKED}. */
    int index = PARKED;

    /** Whether it did anything since the last search for idle sources. */
    boolean busy;

    /** Whether it is on the list of those that were rung. Guarded by the poller's monitor. */
    boolean rung;

    /** Whether it waits for a shared receive. */
    boolean starved;

    protected boolean closed;

    Source(Poller poller) {
        this.poller = poller;
    }

    /** Does a bounded amount of work, and returns 0 if there was none. */
    abstract int poll();

    abstract boolean hasWork();

    /** The channel through which the peer can wake this source, if there is one now. */
    abstract @Nullable Channel channel();

    /** Whether it can go on only when the peer consumes something. */
    boolean isWaiting() {
        return false;
    }

    /** Called before it is armed, since the next poll may be far off. */
    void beforeRest() {}

    /** Takes in what other threads have left for it. */
    void onRung() {}

    /** Gives up its mappings. Called once, after closing and never inside a poll. */
    abstract void release();

    final boolean isClosed() {
        return closed;
    }

    final boolean isParked() {
        return index == PARKED;
    }

    /** Has it polled from now on. */
    final void activate() {
        if (isParked()) {
            poller.activate(this);
        }
    }

    /** Has it polled, and wakes the queue's owner. For threads that hold no lock. */
    final void ring() {
        poller.ring(this);
    }
}
