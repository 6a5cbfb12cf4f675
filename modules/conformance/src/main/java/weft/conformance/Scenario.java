package weft.conformance;

import java.io.IOException;

/**
 * A workload for the simulator. It takes every choice from the trial's {@linkplain Trial#random randomness}, and throws
 * when something is wrong.
 *
 * @param name what the trace and failures call it
 * @param weight how often seeds pick it, relative to the others; the common conversation has 10
 * @param body the workload
 */
public record Scenario(String name, int weight, Body body) {
    /** The workload. */
    @FunctionalInterface
    public interface Body {
        /** Runs one seed. */
        void run(Trial trial) throws IOException;
    }
}
