package weft.bench.row;

import static java.util.Comparator.comparingInt;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.bench.report.Distance;
import weft.bench.report.Finding;
import weft.bench.report.Kind;
import weft.bench.report.Metric;
import weft.bench.report.Outcome;
import weft.bench.report.Ratio;
import weft.bench.report.Ratio.Role;
import weft.bench.report.Run;
import weft.bench.trial.Contender;
import weft.bench.trial.Reading;
import weft.bench.trial.Sample;

/** Weft beside its rivals. */
public final class Comparison implements Row {
    /** Reading the allocation counter costs a few bytes a run, which is far less than this. */
    private static final double NO_ALLOCATION = 0.01;

    private record Pair(Reading ours, Reading theirs, String rival, Role role, double target) {}

    private final String name;
    private final String title;
    private final Reading weft;
    private final List<Pair> pairs = new ArrayList<>();
    private boolean mindsDistance = true;

    public Comparison(String name, String title, Reading weft) {
        this.name = name;
        this.title = title;
        this.weft = weft;
    }

    /** Weft's figure over each rival's must reach the ratio. */
    public Comparison target(double ratio, Contender... rivals) {
        return add(weft, Role.TARGET, ratio, rivals);
    }

    public Comparison target(double ratio, String rival, Reading theirs) {
        pairs.add(new Pair(weft, theirs, rival, Role.TARGET, ratio));
        return this;
    }

    public Comparison tailTarget(double ratio, Contender... rivals) {
        return add(weft.as(Metric.P99), Role.TARGET, ratio, rivals);
    }

    /** Adds a ratio that, once reached, counts as meeting every target. */
    public Comparison or(double ratio, Contender floor) {
        return add(weft, Role.ALTERNATIVE, ratio, floor);
    }

    public Comparison beside(Contender... yardsticks) {
        return add(weft, Role.YARDSTICK, 1, yardsticks);
    }

    public Comparison tailBeside(Contender... yardsticks) {
        return add(weft.as(Metric.P99), Role.YARDSTICK, 1, yardsticks);
    }

    /** Ignores core distance, for a row that hardly depends on it or that should include the cost of waking a core. */
    public Comparison atAnyDistance() {
        mindsDistance = false;
        return this;
    }

    private Comparison add(Reading ours, Role role, double ratio, Contender... rivals) {
        for (Contender rival : rivals) {
            pairs.add(new Pair(ours, ours.of(rival), rival.name(), role, ratio));
        }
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
        return pairs.stream().flatMap(pair -> Stream.of(pair.ours, pair.theirs)).toList();
    }

    @Override
    public boolean mindsDistance() {
        return mindsDistance;
    }

    @Override
    public Outcome outcome(RowGroup group, Run run) {
        var ratios = new ArrayList<Ratio>();
        for (Distance distance : mindsDistance ? group.distances() : List.<Distance>of()) {
            pairs.forEach(pair -> ratios.add(ratio(pair, group, distance)));
        }
        if (ratios.isEmpty()) {
            pairs.forEach(pair -> ratios.add(ratio(pair, group, null)));
        }
        return new Outcome(name, title, run, ratios, List.of(), allocation(group), group.problems(this));
    }

    /** Pairs each of Weft's samples with the rival's nearest in time, so that a drift in speed favours neither. */
    private static Ratio ratio(Pair pair, RowGroup group, @Nullable Distance distance) {
        String field = pair.ours.metric().field();
        List<Sample> ours = turnsToJudge(pair.ours, group, distance);
        List<Sample> theirs = turnsToJudge(pair.theirs, group, distance);
        List<Sample> beside = ours.size() == theirs.size() || ours.isEmpty()
                ? theirs
                : ours.stream()
                        .flatMap(own ->
                                theirs.stream()
                                        .min(comparingInt(turn -> Math.abs(turn.number() - own.number())))
                                        .stream())
                        .toList();
        return new Ratio(
                pair.ours.metric(),
                pair.rival,
                pair.theirs.contender().kind() == Kind.PEER,
                pair.role,
                pair.target,
                distance,
                ours.stream().map(turn -> turn.figure(field)).toList(),
                beside.stream().map(turn -> turn.figure(field)).toList());
    }

    private static List<Sample> turnsToJudge(Reading reading, RowGroup group, @Nullable Distance distance) {
        return distance == null || group.suffices(reading, distance) ? group.turns(reading, distance) : List.of();
    }

    /** Connecting is not the data path. */
    private List<Finding> allocation(RowGroup group) {
        OptionalDouble bytes = group.turns(weft, null).stream()
                .mapToDouble(turn -> turn.figure("allocated_bytes_per_op"))
                .filter(Double::isFinite)
                .average();
        return bytes.isEmpty() || weft.metric() == Metric.CONNECT
                ? List.of()
                : List.of(new Finding("allocation", bytes.getAsDouble(), NO_ALLOCATION, "B an operation"));
    }
}
