package weft.conformance;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import weft.conformance.internal.Testbed;
import weft.device.sim.Hazard;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.spi.FabricProvider;

/**
 * One seed's world. Harmless hazards, which the seed picks, are at work from the start. Afterwards the fabrics of live
 * machines are closed, and the seed fails if that is slow or leaves anything open.
 */
public final class Trial {
    private final FabricProvider provider;
    private final Simulation simulation;
    private final Map<Machine, List<AutoCloseable>> owned = new LinkedHashMap<>();

    Trial(FabricProvider provider, Simulation simulation) {
        this.provider = provider;
        this.simulation = simulation;
        boolean smooth = random().nextInt(8) == 0;
        simulation.inject(Arrays.stream(Hazard.values())
                .filter(hazard -> hazard.harmless() && !smooth && random().nextBoolean())
                .toArray(Hazard[]::new));
    }

    /** The provider under test. */
    public FabricProvider provider() {
        return provider;
    }

    /** The world. */
    public Simulation simulation() {
        return simulation;
    }

    /** The only source of randomness that keeps a seed repeatable. */
    public RandomGenerator random() {
        return simulation.random();
    }

    /** Adds a machine with the next free address in 10.0.0.0/24. */
    public Machine addMachine() {
        Machine machine = simulation.addMachine("10.0.0." + (owned.size() + 1));
        owned.put(machine, new ArrayList<>());
        return machine;
    }

    /** Opens a fabric through the provider's fixture, with these settings above those that the fixture picks. */
    public Fabric open(Machine machine, Map<String, String> settings) throws IOException {
        Map<String, String> all =
                new TreeMap<>(InstalledFixture.of(provider).fixture().settings(random()));
        all.putAll(settings);
        simulation.note(() -> machine + " opens " + provider.name() + " with " + all);
        return InstalledFixture.of(provider)
                .open(Testbed.Place.on(machine), all, owned.computeIfAbsent(machine, _ -> new ArrayList<>()));
    }

    /** The address for listening on a free port. */
    public Address anyPort(Machine machine) {
        return Testbed.Place.on(machine).anyPort(provider.name());
    }

    void finish() {
        simulation.note(() -> "closing the fabrics");
        long start = simulation.nanoTime();
        owned.forEach((machine, resources) -> {
            if (machine.alive()) {
                Testbed.closeAll(resources);
            }
        });
        Duration took = Duration.ofNanos(simulation.nanoTime() - start);
        if (took.compareTo(Duration.ofMinutes(2)) > 0) {
            throw new AssertionError("closing the fabrics took " + took);
        }
        simulation.runFor(Duration.ofMinutes(1)); // Events that are still on their way must do no harm either.
        List<String> leaks = simulation.leaks();
        if (!leaks.isEmpty()) {
            throw new AssertionError("still open after everything was closed: " + leaks);
        }
    }
}
