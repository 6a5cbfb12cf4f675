package weft.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import weft.device.sim.Simulation;

/** Runs {@link CallSimulation} for the seeds from {@code rpc.first}, as many as {@code rpc.seeds} says. */
class CallSeedTest {
    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void everyCallCompletesOnceRunsAtMostOnceAndLeavesItsBuffersAlone() {
        long first = Long.getLong("rpc.first", 0);
        long count = Long.getLong("rpc.seeds", 1000);
        var outcomes = new TreeMap<String, Integer>();
        MemorySegment serverMemory = Arena.ofAuto().allocate(CallSimulation.SERVER_MEMORY);
        for (long seed = first; seed < first + count; seed++) {
            try (Simulation simulation = Simulation.withSeed(seed)) {
                if (count == 1) {
                    simulation.trace(System.out::println);
                }
                new CallSimulation(simulation, serverMemory, outcome -> outcomes.merge(outcome, 1, Integer::sum)).run();
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError("replay with -Drpc.seeds=1 -Drpc.first=" + seed + ": " + e, e);
            }
        }
        System.out.println(count + " seeds: " + outcomes);
        if (count >= 1000) {
            assertThat(outcomes)
                    .containsKeys(
                            "replied",
                            "TIMED_OUT ran",
                            "TIMED_OUT",
                            "CANCELLED ran",
                            "CANCELLED",
                            "CONNECTION_LOST ran",
                            "CONNECTION_LOST",
                            "UNAVAILABLE",
                            "HANDLER_FAILED ran",
                            "cancelled under a remote access");
        }
    }
}
