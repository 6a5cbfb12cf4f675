package weft.tool.measure;

import java.io.IOException;
import java.time.Duration;
import org.HdrHistogram.Histogram;

/**
 * Warms up, and then measures.
 *
 * <p>Both run as rounds of a count agreed beforehand. So the loops need no clock to end, and the measured rounds take
 * no branch that the JIT has not seen.
 */
public final class Meter {
    private static final long WARM_ROUND_NANOS = 100_000_000;
    private static final long LONGEST_ROUND_NANOS = 1_000_000_000;
    private static final long LONGEST_QUIET_NANOS = 800_000_000;

    /** The JIT never quite stops compiling the code between rounds, so this many nanoseconds count as no work. */
    private static final long NEGLIGIBLE_JIT_WORK = 5_000_000;

    private static final int GROWTH = 8;

    /** After a pause, an unmeasured round lets the scheduler give each process a core again. */
    private static final long LEAD_IN_NANOS = 30_000_000;

    /** A latency needs two sends. */
    private static final long LEAST_COUNT = 2;

    /**
     * How long a test takes.
     *
     * @param warmUp the most that it may warm up for
     * @param paced whether to rest after each result, and measure again if the next line of standard input is "again"
     */
    public record Timing(Duration warmUp, Duration measured, boolean paced) {}

    /** Moves a number of messages between the two processes. */
    public interface Round {
        RoundTotals run(long count, Histogram roundTrips) throws IOException;
    }

    /** Takes a result. The round trips are in nanoseconds, and valid during the call. */
    public interface Report {
        void accept(RoundTotals tally, Histogram roundTrips) throws IOException;
    }

    private final Round round;
    private final Histogram roundTrips = new Histogram(Traffic.PATIENCE_NANOS, 3);
    private RoundTotals last = RoundTotals.NOTHING;

    public Meter(Round round) {
        this.round = round;
    }

    public void measure(Timing timing, Report report) throws IOException {
        long nanos = timing.measured().toNanos();
        long limit = timing.warmUp().toNanos();
        warmUp(limit, Math.clamp(timing.paced() ? limit / 16 : nanos, WARM_ROUND_NANOS, LONGEST_QUIET_NANOS));
        report.accept(measureFor(nanos), roundTrips);
        while (timing.paced() && "again".equals(IO.readln())) {
            roundOfAbout(Math.min(nanos, LEAD_IN_NANOS));
            report.accept(measureFor(nanos), roundTrips);
        }
    }

    private RoundTotals measureFor(long nanos) throws IOException {
        roundTrips.reset();
        RoundTotals total = RoundTotals.NOTHING;
        while (total.nanos() < nanos - nanos / 20) {
            total = total.plus(roundOfAbout(Math.min(nanos - total.nanos(), LONGEST_ROUND_NANOS)));
        }
        return total;
    }

    /** Runs until neither process's JIT has had anything to do for a while, or the time is up. */
    private void warmUp(long limitNanos, long quietNanos) throws IOException {
        long start = System.nanoTime();
        for (long quiet = 0; quiet < quietNanos && System.nanoTime() - start < limitNanos; ) {
            long before = last.jitWork();
            RoundTotals tally = roundOfAbout(Math.min(WARM_ROUND_NANOS, limitNanos));
            quiet = tally.jitWork() - before < NEGLIGIBLE_JIT_WORK ? quiet + tally.nanos() : 0;
        }
    }

    private RoundTotals roundOfAbout(long nanos) throws IOException {
        double scale = Math.min((double) nanos / Math.max(last.nanos(), 1), GROWTH);
        last = round.run(Math.max((long) (last.delivered() * scale), LEAST_COUNT), roundTrips);
        return last;
    }
}
