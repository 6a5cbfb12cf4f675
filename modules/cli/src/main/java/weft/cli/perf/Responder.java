package weft.cli.perf;

import java.io.IOException;
import weft.cli.common.Dialogue;
import weft.cli.common.Text;
import weft.fabric.Fabric;

/** The listening end of the {@link PerfProtocol}: does whatever one initiator asks. */
final class Responder {
    private final Fabric fabric;
    private final Dialogue dialogue;

    Responder(Fabric fabric, Dialogue dialogue) {
        this.fabric = fabric;
        this.dialogue = dialogue;
    }

    void serve() throws IOException {
        try {
            for (long left = dialogue.hear("the number of tests", 1, Integer.MAX_VALUE); left > 0; left--) {
                serve(Plan.hear(dialogue));
            }
        } catch (IllegalArgumentException e) {
            throw new IOException("cannot do what the peer asks: " + Text.reason(e), e);
        }
        dialogue.link().finish();
    }

    private void serve(Plan plan) throws IOException {
        try (var rig = new Rig(fabric, dialogue, plan, false)) {
            try {
                Traffic traffic = rig.openTraffic();
                dialogue.agree();
                for (long count;
                        (count = dialogue.hear("a count", 0, Long.MAX_VALUE)) != PerfProtocol.NO_MORE_ROUNDS; ) {
                    round(traffic, plan, count);
                }
            } catch (IOException | IllegalArgumentException e) {
                dialogue.refuse(e); // Before the rig closes, so that the reason arrives ahead of its effects.
                throw e;
            }
        }
    }

    private void round(Traffic traffic, Plan plan, long count) throws IOException {
        long before = PerfProtocol.allocatedBytes();
        long delivered = plan.test() == Plan.Test.LATENCY ? traffic.echo(count) : traffic.drain(count);
        traffic.settle();
        long allocated = PerfProtocol.allocatedBytes() - before;
        dialogue.expectAgreement();
        dialogue.agree();
        dialogue.say(delivered, Math.max(allocated, 0), Jit.work());
    }
}
