package weft.bench;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import weft.bench.report.Kind;

/** Runs {@code weft perf}, as a user would. */
record WeftPerf(String name, List<String> command) implements Contender {
    static WeftPerf of(List<String> weft, String provider, String device, String... options) {
        List<String> perf = Child.with(weft, "perf", "--json", "--provider=" + provider, "--device=" + device);
        return new WeftPerf("Weft " + provider, Child.with(perf, (Object[]) options));
    }

    @Override
    public Bout open(String test, List<Point> points, Effort effort) {
        if (test.equals(Metric.CONNECT.test())) {
            return point -> Contender.figuresOf(point, command(test, List.of(point), effort));
        }
        return new PacedBout(Child.with(command(test, points, effort), "--paced"), () -> {});
    }

    private List<String> command(String test, List<Point> points, Effort effort) {
        return Child.with(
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

    /** Under another name it shares no processes with this, which would run every size at every number of connections. */
    WeftPerf named(String other) {
        return new WeftPerf(other, command);
    }

    private static String list(List<Point> points, Function<Point, Integer> part) {
        return points.stream().map(part).distinct().map(String::valueOf).collect(joining(","));
    }
}
