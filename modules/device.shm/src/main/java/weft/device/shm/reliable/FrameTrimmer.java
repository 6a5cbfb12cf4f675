package weft.device.shm.reliable;

import weft.device.Host;
import weft.device.shm.ring.FrameRingWriter;

/**
 * Gives the pages of an outgoing frame ring back once nothing has been written for a while. Its timer runs only while
 * the ring holds pages, and does not disturb a busy queue. All but the timer's task needs the work queue's lock.
 */
final class FrameTrimmer {
    private static final long IDLE_NANOS = 1_000_000_000;

    /** A ring that its reader has stopped reading is tried less and less often, down to this rate. */
    private static final long SLOWEST_NANOS = 64 * IDLE_NANOS;

    private final Host host;
    private final FrameRingWriter writer;
    private final Runnable requestPoll;
    private final Runnable check = this::check;

    private volatile Host.Timer timer = () -> {};
    private volatile long lastPosition;
    private volatile boolean due;
    private volatile boolean stopped;
    private boolean running;
    private long delayNanos = IDLE_NANOS;
    private long claimedAt = -1;

    FrameTrimmer(Host host, FrameRingWriter writer, Runnable requestPoll) {
        this.host = host;
        this.writer = writer;
        this.requestPoll = requestPoll;
    }

    void onPagesUsed() {
        if (!running) {
            running = true;
            schedule(IDLE_NANOS);
        }
    }

    /** Notes that the program may be writing to the next frame, whose bytes must not vanish. */
    void onClaimed() {
        claimedAt = writer.position();
    }

    void onAbandoned() {
        claimedAt = -1;
    }

    /** Runs on the host's thread. A stale position only leads to a second look with the lock. */
    private void check() {
        if (writer.position() != lastPosition) {
            schedule(IDLE_NANOS);
        } else if (!stopped) {
            due = true;
            requestPoll.run();
        }
    }

    void trimIfDue() {
        if (!due) {
            return;
        }
        due = false;
        boolean idle = writer.position() == lastPosition;
        running = !idle || claimedAt == lastPosition || !writer.trim();
        delayNanos = idle && running ? Math.min(2 * delayNanos, SLOWEST_NANOS) : IDLE_NANOS;
        if (running) {
            schedule(delayNanos);
        }
    }

    private void schedule(long nanos) {
        if (!stopped) {
            lastPosition = writer.position();
            timer = host.scheduleAgain(timer, nanos, check);
        }
    }

    void stop() {
        stopped = true;
        timer.cancel();
    }
}
