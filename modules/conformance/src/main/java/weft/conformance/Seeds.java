package weft.conformance;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import weft.conformance.seeds.Workload;
import weft.device.sim.Simulation;
import weft.fabric.spi.FabricProvider;

/**
 * Runs a provider's scenarios on the simulator, a seed at a time. Providers check their own invariants with {@code
 * assert}, so assertions must be enabled.
 */
public final class Seeds {
    private final FabricProvider provider;
    private final List<Scenario> scenarios = new ArrayList<>();

    private Seeds(FabricProvider provider) {
        if (!provider.getClass().desiredAssertionStatus()) {
            throw new IllegalArgumentException("seeds need assertions; run java with -ea");
        }
        this.provider = provider;
        for (Workload workload : Workload.ALL) {
            if (provider.capabilities().containsAll(workload.needs())) {
                Scenario.Body body =
                        trial -> workload.run(provider, trial.simulation(), trial::addMachine, trial::open);
                scenarios.add(new Scenario(workload.name(), workload.weight(), body));
            }
        }
        scenarios.addAll(InstalledFixture.of(provider).fixture().scenarios());
    }

    /** The common scenarios for the provider's capabilities, and those of its {@link ProviderFixture}. */
    public static Seeds of(FabricProvider provider) {
        return new Seeds(provider);
    }

    /** Runs {@code count} seeds, and throws for the first that fails, with the end of its trace. */
    public void check(long first, long count) {
        for (long seed = first; seed < first + count; seed++) {
            try {
                run(seed, null);
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError(describe(seed), e);
            }
        }
    }

    /** Runs one seed with a trace, and throws whatever it fails with. */
    public void replay(long seed, Consumer<String> trace) throws IOException {
        run(seed, trace);
    }

    private String describe(long seed) {
        ArrayDeque<String> tail = new ArrayDeque<>();
        String outcome = "passes when it is replayed, so something in it depends on more than the seed";
        try {
            run(seed, line -> {
                tail.add(line);
                if (tail.size() > 20) {
                    tail.remove();
                }
            });
        } catch (IOException | RuntimeException | AssertionError _) {
            outcome = "fails";
        }
        return provider.name() + " seed " + seed + " " + outcome
                + "; for the whole trace run: tools/conformance replay " + provider.name() + " " + seed + "\n"
                + String.join("\n", tail);
    }

    private void run(long seed, @Nullable Consumer<String> trace) throws IOException {
        try (Simulation simulation = Simulation.withSeed(seed)) {
            if (trace != null) {
                simulation.trace(trace);
            }
            Scenario scenario = pick(simulation.random());
            simulation.note(() -> provider.name() + " seed " + seed + ": " + scenario.name());
            Trial trial = new Trial(provider, simulation);
            scenario.body().run(trial);
            trial.finish();
        }
    }

    private Scenario pick(RandomGenerator random) {
        int ticket =
                random.nextInt(scenarios.stream().mapToInt(Scenario::weight).sum());
        int index = 0;
        while ((ticket -= scenarios.get(index).weight()) >= 0) {
            index++;
        }
        return scenarios.get(index);
    }
}
