package weft.conformance.seeds;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import weft.conformance.Scenario;
import weft.fabric.Capability;
import weft.fabric.spi.FabricProvider;

/** The scenarios that hold for every provider. */
public final class Workloads {
    private Workloads() {}

    /** Those that the provider's capabilities allow. */
    public static List<Scenario> of(FabricProvider provider) {
        List<Scenario> scenarios = new ArrayList<>();
        scenarios.add(new Scenario("conversation", 10, trial -> Play.run(trial, Conversation::new)));
        if (provider.capabilities().containsAll(Set.of(Capability.REMOTE_WRITE, Capability.REMOTE_READ))) {
            scenarios.add(new Scenario("remote access", 3, trial -> Play.run(trial, RemoteSession::new)));
        }
        if (provider.capabilities().contains(Capability.DATAGRAMS)) {
            scenarios.add(new Scenario("datagrams", 1, trial -> Play.run(trial, DatagramExchange::new)));
        }
        return scenarios;
    }
}
