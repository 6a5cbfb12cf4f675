package weft.bench.row;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.bench.report.Metric.BANDWIDTH;
import static weft.bench.report.Metric.MEDIAN;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import weft.bench.report.Distance;
import weft.bench.report.Metric;
import weft.bench.report.Outcome;
import weft.bench.report.Run;
import weft.bench.report.Terminal;
import weft.bench.report.Verdict;
import weft.bench.trial.Contender;
import weft.bench.trial.Cores;
import weft.bench.trial.Effort;
import weft.bench.trial.Point;
import weft.bench.trial.Reading;
import weft.bench.trial.Trial;

class ComparisonTest {
    private final List<String> turns = new ArrayList<>();
    private Distance distance = Distance.NEAR;

    @Test
    void takesTurnsAndDividesWithinEachRound() throws Exception {
        Outcome outcome =
                run(row(BANDWIDTH, new Scripted("weft", 2, 30, 4)).target(1, new Scripted("rival", 1, 10, 8)));
        assertThat(turns).containsExactly("weft", "rival", "rival", "weft", "weft", "rival");
        assertThat(Terminal.describe(outcome)).contains("2.00 (0.50-3.00)", ">= 1: met");
    }

    @Test
    void comparesOnlyTurnsTakenAtOneDistanceAndJudgesByTheWorst() throws Exception {
        // The cores move during the second and the ninth turn.
        Contender weft = new Placed("weft", 12, 1);
        Contender rival = new Placed("rival", 10, 2);
        RowGroup group = RowGroup.of(List.of(row(BANDWIDTH, weft).target(1, rival)), () -> distance)
                .getFirst();
        group.run(new Effort(6, Duration.ZERO, Duration.ZERO), _ -> {});
        Outcome outcome = group.rows().getFirst().outcome(group, new Run("", "", "", "", ""));

        assertThat(Terminal.describe(outcome).lines().skip(1))
                .satisfiesExactly(
                        line -> assertThat(line).contains("near", "1.20 (1.20-1.20)", ": met"),
                        line -> assertThat(line).contains("far", "0.50 (0.50-0.50)", ": MISSED"));
        assertThat(outcome.verdict()).isEqualTo(Verdict.MISSED);
    }

    @Test
    void aDistanceWithTooFewTurnsIsShownAsNotMeasured() throws Exception {
        // The cores are far for the first three of the twelve turns, which is too few for the rival.
        var probes = new AtomicInteger();
        Cores cores = () -> probes.incrementAndGet() <= 5 ? Distance.FAR : Distance.NEAR;
        Row row = row(BANDWIDTH, new Scripted("weft", 2, 2, 2, 2, 2, 2))
                .target(1, new Scripted("rival", 1, 1, 1, 1, 1, 1));
        RowGroup group = RowGroup.of(List.of(row), cores).getFirst();
        group.run(new Effort(6, Duration.ZERO, Duration.ZERO), _ -> {});
        Outcome outcome = row.outcome(group, new Run("", "", "", "", ""));
        assertThat(Terminal.describe(outcome)).contains("near", ": met", "far", "not measured");
        assertThat(outcome.verdict()).isEqualTo(Verdict.UNKNOWN);
    }

    @Test
    void sweepsThatShareAContenderMeasureEachPointTogether() throws Exception {
        Contender shared = new Scripted("shared", 1, 1, 1);
        List<Row> sweeps = List.of(
                new Sweep("small", "", BANDWIDTH, List.of(Point.of(8), Point.of(64))).of(shared),
                new Sweep("large", "", BANDWIDTH, List.of(Point.of(64), Point.of(512)))
                        .of(shared, new Scripted("late", 1, 1)));
        RowGroup.of(sweeps, () -> distance).getFirst().run(new Effort(1, Duration.ZERO, Duration.ZERO), _ -> {});
        assertThat(turns).containsExactly("shared", "shared", "late", "shared", "late");
    }

    @Test
    void rowsShareAContenderThatTheyHaveInCommon() throws Exception {
        var first = new Scripted("first", 1);
        var second = new Scripted("second", 1);
        List<RowGroup> groups = RowGroup.of(
                List.of(
                        row(MEDIAN, new Scripted("a", 1)).target(1, first),
                        row(MEDIAN, new Scripted("b", 1)).target(1, second),
                        row(BANDWIDTH, new Scripted("apart", 1)).target(1, first),
                        row(MEDIAN, new Scripted("c", 1)).target(1, first, second)),
                () -> distance);
        assertThat(groups).hasSize(2);
        groups.getFirst().run(new Effort(1, Duration.ZERO, Duration.ZERO), _ -> {});
        assertThat(turns).containsExactly("a", "first", "b", "second", "c");
    }

    @Test
    void aHigherLatencyOrTailMisses() throws Exception {
        assertThat(run(row(MEDIAN, steady(2)).target(1, steady(1))).verdict()).isEqualTo(Verdict.MISSED);
        Contender rival = steady(2);
        assertThat(run(row(MEDIAN, steady(1).with("p99_us", 9)).target(1, rival).tailTarget(1, rival))
                        .verdict())
                .isEqualTo(Verdict.MISSED);
    }

    @Test
    void everyPeerMustBeBeatenUnlessTheFloorIsReached() throws Exception {
        assertThat(run(row(BANDWIDTH, steady(9))
                                .target(1.25, steady(1), steady(8))
                                .or(0.9, steady(11)))
                        .verdict())
                .isEqualTo(Verdict.MISSED);
        assertThat(run(row(BANDWIDTH, steady(9))
                                .target(1.25, steady(1), steady(8))
                                .or(0.9, steady(10)))
                        .verdict())
                .isEqualTo(Verdict.MET);
    }

    @Test
    void allocationMissesHoweverFast() throws Exception {
        assertThat(run(row(BANDWIDTH, steady(9).with("allocated_bytes_per_op", 16))
                                .target(1, steady(1)))
                        .verdict())
                .isEqualTo(Verdict.MISSED);
    }

    @Test
    void aPeerThatFailsIsNotBeaten() throws Exception {
        Outcome outcome = run(row(BANDWIDTH, steady(9)).target(1, steady(1), new Scripted("frail", 1)));
        assertThat(outcome.verdict()).isEqualTo(Verdict.UNKNOWN);
        assertThat(outcome.problems()).containsExactly("frail: it broke");
    }

    private static Comparison row(Metric metric, Contender weft) {
        return new Comparison("row", "", new Reading(weft, metric, Point.of(64)));
    }

    private Outcome run(Row row) throws InterruptedException {
        RowGroup group = RowGroup.of(List.of(row), () -> distance).getFirst();
        group.run(new Effort(3, Duration.ZERO, Duration.ZERO), _ -> {});
        return row.outcome(group, new Run("", "", "", "", ""));
    }

    private Scripted steady(double figure) {
        return new Scripted("steady", figure, figure, figure);
    }

    /** Has a figure for near cores and one for far ones, and nonsense for a turn in which they move. */
    private final class Placed implements Contender {
        private final String name;
        private final double near;
        private final double far;

        Placed(String name, double near, double far) {
            this.name = name;
            this.near = near;
            this.far = far;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public Trial open(String test, List<Point> points, Effort effort) {
            return _ -> {
                turns.add(name);
                if (turns.size() == 2 || turns.size() == 9) {
                    distance = distance == Distance.NEAR ? Distance.FAR : Distance.NEAR;
                    return Map.of("gb_per_s", 1000.0);
                }
                return Map.of("gb_per_s", distance == Distance.NEAR ? near : far);
            };
        }
    }

    /** Gives one figure a round, and fails when it has no more. */
    private final class Scripted implements Contender {
        private final String name;
        private final double[] script;
        private final Map<String, Double> fixed = new HashMap<>();
        private int round;

        Scripted(String name, double... script) {
            this.name = name;
            this.script = script;
        }

        Scripted with(String field, double value) {
            fixed.put(field, value);
            return this;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public Trial open(String test, List<Point> points, Effort effort) {
            return _ -> measure();
        }

        private Map<String, Double> measure() throws IOException {
            turns.add(name);
            if (round == script.length) {
                throw new IOException("it broke");
            }
            double figure = script[round++];
            var figures = new HashMap<>(Map.of("p50_us", figure, "p99_us", figure, "gb_per_s", figure));
            figures.putAll(fixed);
            return figures;
        }
    }
}
