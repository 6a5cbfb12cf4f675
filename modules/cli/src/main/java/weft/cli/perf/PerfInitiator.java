package weft.cli.perf;

import java.io.IOException;
import org.HdrHistogram.Histogram;
import weft.cli.peer.Dialogue;
import weft.cli.perf.traffic.PerfPlan;
import weft.cli.perf.traffic.TrafficResources;
import weft.fabric.Fabric;
import weft.tool.measure.JitActivity;
import weft.tool.measure.Meter;
import weft.tool.measure.Meter.Timing;
import weft.tool.measure.RoundTotals;
import weft.tool.measure.Traffic;

/** The initiator's side of one test. */
record PerfInitiator(PerfPlan plan, Dialogue dialogue, Traffic traffic) {
    private static final int WARM_UP_CONNECTIONS = 200;

    interface Results {
        void add(PerfResult result) throws IOException;
    }

    static void run(PerfPlan plan, Timing timing, Fabric fabric, Dialogue dialogue, Results results)
            throws IOException {
        plan.send(dialogue);
        try (var resources = new TrafficResources(fabric, dialogue, plan, true)) {
            var trial = new PerfInitiator(plan, dialogue, resources.openTraffic());
            dialogue.expectAgreement();
            trial.measure(timing, (tally, roundTrips) -> {
                if (tally.delivered() == 0 || (plan.test().isTimed() && roundTrips.getTotalCount() == 0)) {
                    throw new IOException("too many datagrams were lost to measure anything");
                }
                results.add(
                        new PerfResult(plan, fabric.provider(), dialogue.link().device(), tally, roundTrips));
            });
            dialogue.send(PerfProtocol.NO_MORE_ROUNDS);
        } catch (IOException e) {
            throw dialogue.explain(e);
        }
    }

    private void measure(Timing timing, Meter.Report report) throws IOException {
        if (plan.test() == PerfPlan.Test.CONNECT) {
            var unused = new Histogram(1);
            round(Math.min(plan.connections(), WARM_UP_CONNECTIONS), unused);
            report.accept(round(plan.connections(), unused), unused);
        } else {
            new Meter(this::round).measure(timing, report);
        }
    }

    private RoundTotals round(long count, Histogram roundTrips) throws IOException {
        traffic.prepare();
        dialogue.send(count);
        long before = PerfProtocol.allocatedBytes();
        long start = System.nanoTime();
        if (plan.test().isTimed()) {
            traffic.ping(count, roundTrips);
        } else {
            traffic.flood(count);
        }
        traffic.settle();
        long allocated = Math.max(PerfProtocol.allocatedBytes() - before, 0);
        dialogue.agree();
        dialogue.expectAgreement();
        long nanos = System.nanoTime() - start;
        return new RoundTotals(
                dialogue.receive("the messages delivered", 0, count),
                nanos,
                allocated + dialogue.receive("the bytes allocated", 0, 1L << 50),
                dialogue.receive("the JIT's work", 0, 1L << 60) + JitActivity.work());
    }
}
