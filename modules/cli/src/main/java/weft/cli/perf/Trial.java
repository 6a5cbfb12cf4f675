package weft.cli.perf;

import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.HdrHistogram.Histogram;
import weft.cli.common.Dialogue;
import weft.fabric.Fabric;

/**
 * The initiator's side of one test: warms up, and then measures.
 *
 * <p>Both run as rounds of a count agreed beforehand. So the loops need no clock to end, and the
 * measured rounds take no branch that the JIT has not seen.
 */
final class Trial {
    private static final long WARM_ROUND_NANOS = 100_000_000;
    private static final long LONGEST_ROUND_NANOS = 1_000_000_000;
    private static final int WARM_UP_TIMES = 6;
    // The JIT reports a compilation only when it ends, and with both cores spinning one can take half a second.
    private static final int QUIET_ROUNDS = 8;
    private static final int GROWTH = 8;
    private static final int WARM_UP_CONNECTIONS = 200;

    /** A latency needs two sends. */
    private static final long LEAST_COUNT = 2;

    private final Plan plan;
    private final Dialogue dialogue;
    private final Traffic traffic;
    private final Histogram roundTrips = new Histogram(Traffic.PATIENCE_NANOS, 3);
    private Tally last = Tally.NOTHING;

    private Trial(Plan plan, Dialogue dialogue, Traffic traffic) {
        this.plan = plan;
        this.dialogue = dialogue;
        this.traffic = traffic;
    }

    static Result run(Plan plan, Duration time, Fabric fabric, Dialogue dialogue) throws IOException {
        plan.tell(dialogue);
        try (var rig = new Rig(fabric, dialogue, plan, true)) {
            var trial = new Trial(plan, dialogue, rig.openTraffic());
            dialogue.expectAgreement();
            Tally tally =
                    plan.test() == Plan.Test.CONNECT ? trial.connectOnce() : trial.warmUpAndMeasure(time.toNanos());
            dialogue.say(PerfProtocol.NO_MORE_ROUNDS);
            return new Result(plan, fabric.provider(), dialogue.link().device(), tally, trial.roundTrips);
        } catch (IOException e) {
            throw dialogue.explain(e);
        }
    }

    private Tally connectOnce() throws IOException {
        round(Math.min(plan.connections(), WARM_UP_CONNECTIONS));
        return round(plan.connections());
    }

    private Tally warmUpAndMeasure(long nanos) throws IOException {
        warmUp(Math.min(nanos, Long.MAX_VALUE / WARM_UP_TIMES) * WARM_UP_TIMES);
        roundTrips.reset();
        Tally total = Tally.NOTHING;
        while (total.nanos() < nanos - nanos / 20) {
            total = total.plus(roundOfAbout(Math.min(nanos - total.nanos(), LONGEST_ROUND_NANOS)));
        }
        if (total.delivered() == 0 || (plan.test() == Plan.Test.LATENCY && roundTrips.getTotalCount() == 0)) {
            throw new IOException("too many datagrams were lost to measure anything");
        }
        return total;
    }

    /** Runs until the JIT has had nothing to do for a while, or the time is up. */
    private void warmUp(long limitNanos) throws IOException {
        CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
        long start = System.nanoTime();
        long compiled = -1;
        for (int quiet = 0; quiet < QUIET_ROUNDS && System.nanoTime() - start < limitNanos; ) {
            Tally round = roundOfAbout(Math.min(WARM_ROUND_NANOS, limitNanos));
            long compiledNow = jit == null ? 0 : jit.getTotalCompilationTime();
            quiet = compiledNow == compiled && round.nanos() > WARM_ROUND_NANOS / 2 ? quiet + 1 : 0;
            compiled = compiledNow;
        }
    }

    private Tally roundOfAbout(long nanos) throws IOException {
        double scale = Math.min((double) nanos / Math.max(last.nanos(), 1), GROWTH);
        return round(Math.max((long) (last.delivered() * scale), LEAST_COUNT));
    }

    private Tally round(long count) throws IOException {
        traffic.prepare();
        dialogue.say(count);
        long before = PerfProtocol.allocatedBytes();
        long start = System.nanoTime();
        if (plan.test() == Plan.Test.LATENCY) {
            traffic.ping(count, roundTrips);
        } else {
            traffic.flood(count);
        }
        traffic.settle();
        long allocated = Math.max(PerfProtocol.allocatedBytes() - before, 0);
        dialogue.agree();
        dialogue.expectAgreement();
        long nanos = System.nanoTime() - start;
        long delivered = dialogue.hear("the messages delivered", 0, count);
        last = new Tally(delivered, nanos, allocated + dialogue.hear("the bytes allocated", 0, 1L << 50));
        return last;
    }
}
