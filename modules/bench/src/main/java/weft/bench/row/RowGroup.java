package weft.bench.row;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.bench.report.Distance;
import weft.bench.report.Metric;
import weft.bench.trial.Cores;
import weft.bench.trial.Effort;
import weft.bench.trial.Point;
import weft.bench.trial.Reading;
import weft.bench.trial.Reading.Job;
import weft.bench.trial.RoundScheduler;
import weft.bench.trial.RoundScheduler.TrialKey;
import weft.bench.trial.Sample;
import weft.bench.trial.Trial;

/** Rows that have contenders in common, and so are measured together. */
public final class RowGroup {
    private static final int ROUNDS_PER_TURN_AT_A_DISTANCE = 3;
    private static final int SPARE_PROBES_PER_ROUND = 25;
    private static final int SPARE_PROBES_IN_SWEEPS = 300;

    private final List<Row> rows = new ArrayList<>();
    private final Map<Job, Set<Point>> jobs = new LinkedHashMap<>();
    private final RoundScheduler turns;
    private List<Distance> distances = List.of();
    private int least;

    /** A trial, and the points that it goes through. */
    private record OpenTrial(Job job, List<Point> points, Trial trial) {}

    private RowGroup(Cores cores) {
        turns = new RoundScheduler(cores);
    }

    /** Sweeps are measured more briefly than other rows, so the two share nothing. */
    public static List<RowGroup> of(List<Row> rows, Cores cores) {
        var groups = new ArrayList<RowGroup>();
        for (Row row : rows) {
            List<RowGroup> related =
                    groups.stream().filter(group -> group.sharesWith(row)).toList();
            if (related.isEmpty()) {
                groups.add(new RowGroup(cores));
            }
            RowGroup group = related.isEmpty() ? groups.getLast() : related.getFirst();
            related.stream().skip(1).forEach(other -> {
                other.rows.forEach(group::add);
                groups.remove(other);
            });
            group.add(row);
        }
        return groups;
    }

    public List<Row> rows() {
        return rows;
    }

    public boolean sweeps() {
        return rows.getFirst() instanceof Sweep;
    }

    /** A sweep's contenders go through its points in step. Otherwise every point has processes of its own. */
    public void run(Effort effort, Consumer<String> progress) throws InterruptedException {
        least = Math.ceilDiv(effort.rounds(), ROUNDS_PER_TURN_AT_A_DISTANCE);
        var openTrials = new ArrayList<OpenTrial>();
        try {
            jobs.forEach((job, points) -> open(job, List.copyOf(points), effort, openTrials));
            for (Set<Point> step : steps()) {
                Map<TrialKey, Trial> ready = prepare(openTrials, step, progress);
                if (!ready.isEmpty()) {
                    measure(ready, effort);
                }
            }
        } finally {
            openTrials.forEach(this::close);
        }
    }

    /** The distances that the cores were at for more than a moment. */
    List<Distance> distances() {
        return distances.stream().sorted().toList();
    }

    /** Whether a reading has enough samples at a distance for a comparison. */
    boolean suffices(Reading reading, Distance distance) {
        return turns(reading, distance).size() >= least;
    }

    /** The one distance that a sweep is measured at. */
    @Nullable
    Distance sweepDistance() {
        return distances.isEmpty() ? null : distances.getFirst();
    }

    /** A reading's samples at a distance, or all of them for null. */
    List<Sample> turns(Reading reading, @Nullable Distance distance) {
        return turns.of(new TrialKey(reading.job(), reading.point()), distance);
    }

    /** Why readings of the row are lacking. */
    List<String> problems(Row row) {
        return row.readings().stream()
                .filter(reading -> turns(reading, null).isEmpty())
                .map(reading -> reading.contender().name() + ": " + turns.whyLacking(reading.job()))
                .distinct()
                .toList();
    }

    private List<Set<Point>> steps() {
        List<Point> points = rows.stream()
                .flatMap(row -> row.readings().stream())
                .map(Reading::point)
                .distinct()
                .toList();
        return sweeps() ? points.stream().map(Set::of).toList() : List.of(Set.copyOf(points));
    }

    private void open(Job job, List<Point> points, Effort effort, List<OpenTrial> openTrials) {
        try {
            for (List<Point> own :
                    sweeps() ? List.of(points) : points.stream().map(List::of).toList()) {
                openTrials.add(new OpenTrial(job, own, job.contender().open(job.test(), own, effort)));
            }
        } catch (IOException e) {
            turns.fail(job, e);
        }
    }

    private Map<TrialKey, Trial> prepare(List<OpenTrial> openTrials, Set<Point> step, Consumer<String> progress)
            throws InterruptedException {
        var ready = new LinkedHashMap<TrialKey, Trial>();
        for (OpenTrial opened : openTrials) {
            Optional<Point> point =
                    opened.points().stream().filter(step::contains).findFirst();
            if (point.isPresent() && !turns.hasFailed(opened.job())) {
                var key = new TrialKey(opened.job(), point.get());
                long start = System.nanoTime();
                try {
                    opened.trial().prepare(key.point());
                    ready.put(key, opened.trial());
                } catch (IOException e) {
                    turns.fail(opened.job(), e);
                }
                progress.accept(opened.job().contender().name() + ", "
                        + opened.job().test() + ", " + key.point().size() + " B: prepared in "
                        + (System.nanoTime() - start) / 1_000_000 + " ms");
            }
        }
        return ready;
    }

    private void measure(Map<TrialKey, Trial> ready, Effort effort) throws InterruptedException {
        boolean connects = rows.getFirst().readings().getFirst().metric() == Metric.CONNECT;
        boolean mindsDistance = rows.stream().anyMatch(Row::mindsDistance);
        turns.takeRounds(
                ready, connects ? least : effort.rounds(), mindsDistance); // A turn at connecting takes seconds.
        if (sweeps() && distances.isEmpty()) {
            List<Distance> usual = turns.usualDistances();
            distances = List.of(usual.contains(Distance.NEAR) ? Distance.NEAR : usual.getFirst());
        } else if (!sweeps() && mindsDistance) {
            distances = turns.usualDistances();
        }
        turns.fillUp(
                ready,
                distances,
                least,
                sweeps() ? SPARE_PROBES_IN_SWEEPS : SPARE_PROBES_PER_ROUND * (effort.rounds() - 1));
    }

    private void close(OpenTrial opened) {
        try {
            opened.trial().close();
        } catch (IOException e) {
            turns.fail(opened.job(), e);
        }
    }

    private boolean sharesWith(Row row) {
        return sweeps() == row instanceof Sweep
                && !Collections.disjoint(
                        jobs.keySet(), row.readings().stream().map(Reading::job).toList());
    }

    private void add(Row row) {
        rows.add(row);
        for (Reading reading : row.readings()) {
            jobs.computeIfAbsent(reading.job(), _ -> new LinkedHashSet<>()).add(reading.point());
        }
    }
}
