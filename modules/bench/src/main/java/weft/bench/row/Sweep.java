package weft.bench.row;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weft.bench.report.Metric;
import weft.bench.report.Outcome;
import weft.bench.report.Run;
import weft.bench.report.Series;
import weft.bench.trial.Contender;
import weft.bench.trial.Point;
import weft.bench.trial.Reading;
import weft.bench.trial.Sample;

/** One figure of several contenders, over sizes or over numbers of connections. It has a chart and no target. */
public final class Sweep implements Row {
    private final String name;
    private final String title;
    private final Metric metric;
    private final List<Point> points;
    private final Map<Contender, List<Point>> keys = new LinkedHashMap<>();

    public Sweep(String name, String title, Metric metric, List<Point> points) {
        this.name = name;
        this.title = title;
        this.metric = metric;
        this.points = points;
    }

    public Sweep of(Contender... contenders) {
        List.of(contenders).forEach(contender -> keys.put(contender, points));
        return this;
    }

    public Sweep upTo(int connections, Contender contender) {
        keys.put(
                contender,
                points.stream()
                        .filter(point -> point.connections() <= connections)
                        .toList());
        return this;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public String title() {
        return title;
    }

    @Override
    public List<Reading> readings() {
        var readings = new ArrayList<Reading>();
        keys.forEach((contender, own) -> own.forEach(point -> readings.add(new Reading(contender, metric, point))));
        return readings;
    }

    @Override
    public Outcome outcome(RowGroup group, Run run) {
        boolean sizes = points.getFirst().size() != points.getLast().size();
        var series = new ArrayList<Series>();
        keys.forEach((contender, own) -> {
            var values = new TreeMap<Integer, List<Double>>();
            for (Point point : own) {
                List<Sample> turns = group.turns(new Reading(contender, metric, point), group.sweepDistance());
                values.put(
                        sizes ? point.size() : point.connections(),
                        turns.stream().map(turn -> turn.figure(metric.field())).toList());
            }
            values.values().removeIf(List::isEmpty);
            series.add(new Series(contender.name(), contender.kind(), metric, sizes, group.sweepDistance(), values));
        });
        return new Outcome(name, title, run, List.of(), series, List.of(), group.problems(this));
    }
}
