package weft.bench.trial;

import java.time.Duration;

/**
 * How thoroughly something is measured.
 *
 * @param warmUp the most that a JVM waits for its JIT at each point
 * @param time how long each point is measured for
 */
public record Effort(int rounds, Duration warmUp, Duration time) {}
