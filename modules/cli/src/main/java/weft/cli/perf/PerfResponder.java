package weft.cli.perf;

import java.io.IOException;
import weft.cli.peer.Dialogue;
import weft.cli.perf.traffic.PerfPlan;
import weft.cli.perf.traffic.TrafficResources;
import weft.fabric.Fabric;
import weft.tool.measure.JitActivity;
import weft.tool.measure.Traffic;
import weft.tool.text.Text;

/** The listening end of the {@link PerfProtocol}: does whatever one initiator asks. */
record PerfResponder(Fabric fabric, Dialogue dialogue) {

    void serve() throws IOException {
        try {
            for (long left = dialogue.receive("the number of tests", 1, Integer.MAX_VALUE); left > 0; left--) {
                serve(PerfPlan.receive(dialogue));
            }
        } catch (IllegalArgumentException e) {
            throw new IOException("cannot do what the peer asks: " + Text.reason(e), e);
        }
        dialogue.link().finish();
    }

    private void serve(PerfPlan plan) throws IOException {
        try (var resources = new TrafficResources(fabric, dialogue, plan, false)) {
            try {
                Traffic traffic = resources.openTraffic();
                dialogue.agree();
                for (long count;
                        (count = dialogue.receive("a count", 0, Long.MAX_VALUE)) != PerfProtocol.NO_MORE_ROUNDS; ) {
                    round(traffic, plan, count);
                }
            } catch (IOException | IllegalArgumentException e) {
                dialogue.refuse(e); // Refuse before closing, so that the peer learns the cause first.
                throw e;
            }
        }
    }

    private void round(Traffic traffic, PerfPlan plan, long count) throws IOException {
        long before = PerfProtocol.allocatedBytes();
        long delivered = plan.test().isTimed() ? traffic.echo(count) : traffic.drain(count);
        traffic.settle();
        long allocated = PerfProtocol.allocatedBytes() - before;
        dialogue.expectAgreement();
        dialogue.agree();
        dialogue.send(delivered, Math.max(allocated, 0), JitActivity.work());
    }
}
