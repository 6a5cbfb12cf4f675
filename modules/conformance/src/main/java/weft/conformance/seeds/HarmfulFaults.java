package weft.conformance.seeds;

import java.time.Duration;
import java.util.Arrays;
import weft.device.sim.Hazard;
import weft.device.sim.Machine;
import weft.device.sim.Simulation;

/** The faults of one run that no protocol can hide. Half of all runs have none, and then nothing may fail. */
final class HarmfulFaults {
    private static final Duration ONSET = Duration.ofMillis(20);

    private final Simulation simulation;
    private final Dice dice;
    private boolean harmful;
    private boolean silent;
    private boolean over;

    HarmfulFaults(Simulation simulation, Dice dice) {
        this.simulation = simulation;
        this.dice = dice;
    }

    boolean harmful() {
        return harmful;
    }

    /** Whether a connection may have died without the survivor being told. */
    boolean silent() {
        return silent;
    }

    void begin(Machine survivor, Machine victim, Runnable onChange) {
        switch (dice.random().nextInt(12)) {
            case 0, 1 -> {
                harmful = true;
                simulation.inject(Arrays.stream(Hazard.values())
                        .filter(hazard -> !hazard.harmless() && dice.oneIn(2))
                        .toArray(Hazard[]::new));
                simulation.schedule(dice.time(Duration.ofSeconds(1)).plus(ONSET), simulation::calm);
            }
            case 2 -> strike(false, victim::kill, onChange);
            case 3 -> strike(true, victim::crash, onChange);
            case 4 -> strike(false, () -> partition(survivor, victim, dice.time(Duration.ofSeconds(2))), onChange);
            case 5 ->
                strike(
                        true,
                        () -> partition(
                                survivor,
                                victim,
                                dice.time(Duration.ofMinutes(1)).plusSeconds(5)),
                        onChange);
            default -> {}
        }
    }

    void end() {
        over = true;
        simulation.calm();
    }

    private void strike(boolean silently, Runnable blow, Runnable onChange) {
        simulation.schedule(dice.time(ONSET), () -> {
            if (!over) {
                harmful = true;
                silent = silently;
                blow.run();
                onChange.run();
            }
        });
    }

    private void partition(Machine one, Machine other, Duration time) {
        simulation.partition(one, other);
        simulation.schedule(time, simulation::calm);
    }
}
