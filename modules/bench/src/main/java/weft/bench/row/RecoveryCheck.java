package weft.bench.row;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import weft.bench.report.Finding;

/** How soon a blocking echo reaches its speed: in a new JVM, and after a pause. */
public final class RecoveryCheck extends Check {
    private static final Duration SAMPLE = Duration.ofMillis(100);

    public RecoveryCheck() {
        super("recovery", "A ping-pong in new JVMs, and after pauses");
    }

    @Override
    List<Finding> run() throws IOException {
        try (var pair = new EchoPair("weft", false)) {
            pair.exchange(Duration.ofSeconds(2).minus(SAMPLE), Duration.ZERO);
            double early = pair.exchange(SAMPLE, Duration.ZERO).roundTripNanos();
            pair.exchange(Duration.ofSeconds(8), Duration.ZERO);
            double last = pair.exchange(SAMPLE, Duration.ZERO).roundTripNanos();
            return List.of(
                    new Finding("latency after 2 s", early / last, 2, "× that after 10 s"),
                    new Finding(
                            "until under 2 µs, after 5 ms",
                            (double) pair.hopsToRecover(101, Duration.ofMillis(5)),
                            11,
                            "hops"),
                    new Finding(
                            "the same after 1 s", (double) pair.hopsToRecover(5, Duration.ofSeconds(1)), 11, "hops"));
        }
    }
}
