package weft.tool.measure;

/**
 * The totals of one or more rounds.
 *
 * @param nanos from the first send until the peer had confirmed the last delivery
 * @param allocatedBytes by both processes
 * @param jitWork the sum of both processes' {@link JitActivity#work} at the end
 */
public record RoundTotals(long delivered, long nanos, long allocatedBytes, long jitWork) {
    static final RoundTotals NOTHING = new RoundTotals(0, 0, 0, 0);

    RoundTotals plus(RoundTotals later) {
        return new RoundTotals(
                delivered + later.delivered, nanos + later.nanos, allocatedBytes + later.allocatedBytes, later.jitWork);
    }

    public double perSecond() {
        return delivered * 1e9 / nanos;
    }
}
