package weft.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import weft.bench.Comparison.Rival;
import weft.bench.Contender.Sample;

class ComparisonTest {
    private final List<String> turns = new ArrayList<>();
    private final ByteArrayOutputStream report = new ByteArrayOutputStream();

    @Test
    void takesTurnsAndDividesWithinEachRound() throws Exception {
        assertThat(run(Metric.BANDWIDTH, scripted("weft", 2, 30, 4), scripted("rival", 1, 10, 8)))
                .isTrue();
        assertThat(turns).containsExactly("weft", "rival", "rival", "weft", "weft", "rival");
        assertThat(report.toString(UTF_8)).contains("ratio 2.00 (0.50 to 3.00), target >= 1.00: met");
    }

    @Test
    void aHigherLatencyMisses() throws Exception {
        assertThat(run(Metric.LATENCY, scripted("weft", 2, 2, 2), scripted("rival", 1, 1, 1)))
                .isFalse();
    }

    @Test
    void allocationMissesHoweverFast() throws Exception {
        var allocating = new Contender("weft", () -> new Sample(9, OptionalDouble.of(16)));
        assertThat(run(Metric.RATE, allocating, scripted("rival", 1, 1, 1))).isFalse();
    }

    @Test
    void readsTheMedianAndTheOverallRateOfUcx() throws Exception {
        String line = "       2000000      0.151     0.160     0.170      381.47     359.03     6250000     5000000";
        assertThat(Ucx.figure(line, Metric.LATENCY, 64)).isEqualTo(0.151);
        assertThat(Ucx.figure(line, Metric.BANDWIDTH, 64)).isEqualTo(0.32);
    }

    private boolean run(Metric metric, Contender weft, Contender rival) throws Exception {
        return new Comparison("row", "", Set.of(), metric, weft, List.of(Rival.target(1, rival)))
                .run(3, new PrintStream(report, true, UTF_8));
    }

    private Contender scripted(String name, double... figures) {
        PrimitiveIterator.OfDouble next = DoubleStream.of(figures).iterator();
        return new Contender(name, () -> {
            turns.add(name);
            return Sample.of(next.nextDouble());
        });
    }
}
