package weft.cli.perf;

/**
 * What some rounds came to.
 *
 * @param nanos from the first send until the peer had confirmed the last delivery
 * @param allocatedBytes by both processes
 */
record Tally(long delivered, long nanos, long allocatedBytes) {
    static final Tally NOTHING = new Tally(0, 0, 0);

    Tally plus(Tally other) {
        return new Tally(delivered + other.delivered, nanos + other.nanos, allocatedBytes + other.allocatedBytes);
    }

    double perSecond() {
        return delivered * 1e9 / nanos;
    }
}
