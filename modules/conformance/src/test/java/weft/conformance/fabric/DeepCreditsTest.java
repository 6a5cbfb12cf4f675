package weft.conformance.fabric;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weft.conformance.Providers;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.conformance.internal.Testbed;
import weft.conformance.rig.FabricRig;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.EndpointKind;

/** With many credits, o2ib takes a megabyte of small writes on top of the stream's own buffers. */
class DeepCreditsTest {
    private static final Map<String, String> DEEP = Map.of("o2ib.peer_credits", "255");
    private static final int LENGTH = 3900;

    @Test
    void aLateReaderGetsAllThatTheStreamAccepted() throws IOException {
        Simulation simulation = Simulation.withSeed(Selection.seed());
        Testbed testbed = new Testbed(
                Testbed.Place.on(simulation.addMachine("10.0.0.2", Personality.INFINIBAND)),
                Testbed.Place.on(simulation.addMachine("10.0.0.1", Personality.INFINIBAND)),
                simulation);
        try (FabricRig rig = new FabricRig(Providers.named("o2ib"), testbed, EndpointKind.STREAM)) {
            FabricRig.Link link =
                    rig.connect(rig.open(testbed.client(), DEEP), rig.open(testbed.server(), DEEP), rig.options);
            int total = 0;
            int count;
            do {
                rig.run(1_000_000, () -> false);
                count = link.near().stream().write(Bytes.of(LENGTH, total), 0, LENGTH);
                total += count;
            } while (count > 0);
            link.near().endpoint.closeAndWait();
            link.far().read(total);
            link.far().readEnd();
        }
    }
}
