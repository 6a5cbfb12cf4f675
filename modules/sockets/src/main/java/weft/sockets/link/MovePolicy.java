package weft.sockets.link;

/**
 * When a direction of a connection moves to Weft, and when it goes back. Traffic is counted in units of about equal
 * cost on TCP: one for each call, and one for each 16 KiB.
 *
 * @param window the units over which a rate is taken
 * @param unitNanos the most time for each unit at which a direction is busy
 * @param firstUnits the busy units that a process carries on TCP before it pays for loading a fabric
 * @param patienceNanos how long a writer waits for room in a ring
 * @param reviewNanos how often a direction that has moved must show that it is still busy
 * @param retryNanos the shortest time between two attempts to move a direction
 */
public record MovePolicy(
        int window, long unitNanos, long firstUnits, long patienceNanos, long reviewNanos, long retryNanos) {
    /** Below 6,000 units a second a reader sleeps between messages, and then TCP wakes it as quickly. */
    public static final MovePolicy DEFAULT = new MovePolicy(1024, 166_000, 32_768, 10_000_000, 500_000_000, 50_000_000);

    // A direction goes back after this many reviews in a row with slow traffic, or with none.
    static final int SLOW_REVIEWS = 2;
    static final int QUIET_REVIEWS = 20;

    static long units(long bytes) {
        return 1 + (bytes >> 14);
    }

    /** Two thirds of the busy rate, so that a direction near that rate does not go back and forth. */
    long unitsToStay() {
        return reviewNanos / unitNanos * 2 / 3;
    }
}
