package weft.conformance.seeds;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.Capability;
import weft.fabric.Fabric;
import weft.fabric.spi.FabricProvider;

/** The workloads that hold for every provider with the given capabilities. */
public record Workload(String name, int weight, Set<Capability> needs, WorkloadRun.JobFactory jobs) {
    public static final List<Workload> ALL = List.of(
            new Workload("conversation", 10, Set.of(), Conversation::new),
            new Workload(
                    "remote access", 3, Set.of(Capability.REMOTE_WRITE, Capability.REMOTE_READ), RemoteSession::new),
            new Workload("datagrams", 1, Set.of(Capability.DATAGRAMS), DatagramExchange::new));

    /** Opens a fabric on a machine, with these settings above the fixture's. */
    public interface Opener {
        Fabric open(Machine machine, Map<String, String> settings) throws IOException;
    }

    public void run(FabricProvider provider, Simulation simulation, Supplier<Machine> machines, Opener opener)
            throws IOException {
        new WorkloadRun(provider, simulation, machines, opener).run(jobs);
    }
}
