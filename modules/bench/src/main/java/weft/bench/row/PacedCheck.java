package weft.bench.row;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import weft.bench.report.Finding;

/** A blocking echo beside the same program on loopback TCP, in turns, where spinning cannot pay. */
public final class PacedCheck extends Check {
    private static final int ROUNDS = 5;
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final Duration TURN = Duration.ofMillis(700);

    private final Duration pause;
    private final boolean onOneCore;

    public PacedCheck(String name, String title, Duration pause, boolean onOneCore) {
        super(name, title);
        this.pause = pause;
        this.onOneCore = onOneCore;
    }

    @Override
    List<Finding> run() throws IOException {
        double[] latency = new double[ROUNDS];
        double[] cpu = new double[ROUNDS];
        try (var weft = new EchoPair("weft", onOneCore);
                var tcp = new EchoPair("tcp", onOneCore)) {
            for (EchoPair pair : List.of(weft, tcp)) {
                pair.exchange(WARM_UP, Duration.ZERO);
                pair.exchange(WARM_UP, pause);
            }
            for (int round = 0; round < ROUNDS; round++) {
                EchoPair.Cost ours = weft.exchange(TURN, pause);
                EchoPair.Cost theirs = tcp.exchange(TURN, pause);
                latency[round] = ours.roundTripNanos() / theirs.roundTripNanos();
                cpu[round] = ours.cpuNanos() / theirs.cpuNanos();
            }
        }
        return List.of(
                new Finding("median latency", median(latency), 1, "× TCP's"),
                new Finding("CPU a request", median(cpu), 1.25, "× TCP's"));
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return values[values.length / 2];
    }
}
