package weft.bench.contender;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import weft.bench.process.BenchProcess;
import weft.bench.report.Kind;
import weft.bench.report.Metric;
import weft.bench.trial.Contender;
import weft.bench.trial.Effort;
import weft.bench.trial.PacedTrial;
import weft.bench.trial.Point;
import weft.bench.trial.Trial;

/** Runs {@code weft perf}, as a user would. */
public record WeftPerf(String name, List<String> command) implements Contender {
    public static WeftPerf of(List<String> weft, String provider, String device, String... options) {
        List<String> perf = BenchProcess.with(weft, "perf", "--json", "--provider=" + provider, "--device=" + device);
        return new WeftPerf("Weft " + provider, BenchProcess.with(perf, (Object[]) options));
    }

    @Override
    public Trial open(String test, List<Point> points, Effort effort) {
        if (test.equals(Metric.CONNECT.test())) {
            return point -> Contender.figuresOf(point, command(test, List.of(point), effort));
        }
        return new PacedTrial(BenchProcess.with(command(test, points, effort), "--paced"), () -> {});
    }

    List<String> command(String test, List<Point> points, Effort effort) {
        return BenchProcess.with(
                command,
                test,
                "--warm-up=" + effort.warmUp().toMillis() + "ms",
                "--time=" + effort.time().toMillis() + "ms",
                "--size=" + list(points, point -> Math.max(point.size(), 1)),
                "--connections=" + list(points, Point::connections),
                "--idle=" + list(points, Point::idle));
    }

    @Override
    public Kind kind() {
        return Kind.WEFT;
    }

    /** A renamed copy shares no processes with this contender. Shared ones would run every size at every count. */
    public WeftPerf named(String other) {
        return new WeftPerf(other, command);
    }

    private static String list(List<Point> points, Function<Point, Integer> part) {
        return points.stream().map(part).distinct().map(String::valueOf).collect(joining(","));
    }
}
