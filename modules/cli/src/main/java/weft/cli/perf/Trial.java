package weft.cli.perf;

import java.io.IOException;
import org.HdrHistogram.Histogram;
import weft.cli.common.Dialogue;
import weft.cli.perf.Meter.Timing;
import weft.fabric.Fabric;

/** The initiator's side of one test. */
final class Trial {
    private static final int WARM_UP_CONNECTIONS = 200;

    private final Plan plan;
    private final Dialogue dialogue;
    private final Traffic traffic;

    private Trial(Plan plan, Dialogue dialogue, Traffic traffic) {
        this.plan = plan;
        this.dialogue = dialogue;
        this.traffic = traffic;
    }

    /** Takes a test's result. */
    interface Results {
        void add(Result result) throws IOException;
    }

    static void run(Plan plan, Timing timing, Fabric fabric, Dialogue dialogue, Results results) throws IOException {
        plan.tell(dialogue);
        try (var rig = new Rig(fabric, dialogue, plan, true)) {
            var trial = new Trial(plan, dialogue, rig.openTraffic());
            dialogue.expectAgreement();
            trial.measure(timing, (tally, roundTrips) -> {
                if (tally.delivered() == 0 || (plan.test() == Plan.Test.LATENCY && roundTrips.getTotalCount() == 0)) {
                    throw new IOException("too many datagrams were lost to measure anything");
                }
                results.add(new Result(plan, fabric.provider(), dialogue.link().device(), tally, roundTrips));
            });
            dialogue.say(PerfProtocol.NO_MORE_ROUNDS);
        } catch (IOException e) {
            throw dialogue.explain(e);
        }
    }

    private void measure(Timing timing, Meter.Report report) throws IOException {
        if (plan.test() == Plan.Test.CONNECT) {
            var unused = new Histogram(1);
            round(Math.min(plan.connections(), WARM_UP_CONNECTIONS), unused);
            report.accept(round(plan.connections(), unused), unused);
        } else {
            new Meter(this::round).measure(timing, report);
        }
    }

    private Tally round(long count, Histogram roundTrips) throws IOException {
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
        return new Tally(
                dialogue.hear("the messages delivered", 0, count),
                nanos,
                allocated + dialogue.hear("the bytes allocated", 0, 1L << 50),
                dialogue.hear("the JIT's work", 0, 1L << 60) + Jit.work());
    }
}
