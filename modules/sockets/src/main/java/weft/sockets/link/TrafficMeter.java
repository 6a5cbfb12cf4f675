package weft.sockets.link;

/** Notices that one direction is busy on TCP, and spaces the attempts to move it. Guarded by that direction's lock. */
final class TrafficMeter {
    private static final int MOST_DOUBLINGS = 8;

    private final MovePolicy policy;
    private long units;
    private long windowStart = System.nanoTime();
    private long lastAttempt;
    private int attempts;

    TrafficMeter(MovePolicy policy) {
        this.policy = policy;
    }

    /** Counts one call, and returns the units of the window that it completes if that was busy, or else 0. */
    long count(long bytes) {
        units += MovePolicy.units(bytes);
        if (units < policy.window()) {
            return 0;
        }
        long now = System.nanoTime();
        long busy = now - windowStart <= units * policy.unitNanos() ? units : 0;
        windowStart = now;
        units = 0;
        return busy;
    }

    /** Whether an attempt is due. Each one that soon follows another doubles the wait for the next. */
    boolean tryAttempt() {
        long since = windowStart - lastAttempt;
        if (attempts > 0 && since < policy.retryNanos() << (attempts - 1)) {
            return false;
        }
        attempts = since > policy.retryNanos() << (MOST_DOUBLINGS + 1) ? 1 : Math.min(attempts + 1, MOST_DOUBLINGS);
        lastAttempt = windowStart;
        return true;
    }
}
