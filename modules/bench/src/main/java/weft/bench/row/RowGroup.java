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
import weft.bench.trial.RoundScheduler.Entrant;
import weft.bench.trial.Sample;
import weft.bench.trial.Trial;

/** Rows that have contenders in common, and so are measured together. */
public final class RowGroup {
    private static final int ROUNDS_PER_TURN_AT_A_DISTANCE = 3;
    private static final int SPARE_LOOKS_PER_ROUND = 25;
    private static final int SPARE_LOOKS_IN_SWEEPS = 300;

    private final List<Row> rows = new ArrayList<>();
    private final Map<Job, Set<Point>> jobs = new LinkedHashMap<>();
    private final RoundScheduler turns;
    private List<Distance> distances = List.of();
    private int least;

    /** A bout, and the points that it goes through. */
    private record Course(Job job, List<Point> points, Trial bout) {}

    private RowGroup(Cores cores) {
        turns = new RoundScheduler(cores);
    }

    /** Sweeps are measured more briefly than other rows, so the two share nothing. */
    public static List<RowGroup> of(List<Row> rows, Cores cores) {
        var heats = new ArrayList<RowGroup>();
        for (Row row : rows) {
            List<RowGroup> related =
                    heats.stream().filter(heat -> heat.sharesWith(row)).toList();
            if (related.isEmpty()) {
                heats.add(new RowGroup(cores));
            }
            RowGroup heat = related.isEmpty() ? heats.getLast() : related.getFirst();
            related.stream().skip(1).forEach(other -> {
                other.rows.forEach(heat::add);
                heats.remove(other);
            });
            heat.add(row);
        }
        return heats;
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
        var courses = new ArrayList<Course>();
        try {
            jobs.forEach((job, points) -> open(job, List.copyOf(points), effort, courses));
            for (Set<Point> step : steps()) {
                Map<Entrant, Trial> ready = prepare(courses, step, progress);
                if (!ready.isEmpty()) {
                    measure(ready, effort);
                }
            }
        } finally {
            courses.forEach(this::close);
        }
    }

    /** The distances that the cores were at for more than a moment. */
    List<Distance> distances() {
        return distances.stream().sorted().toList();
    }

    /** Whether a reading has enough turns at a distance to be judged by. */
    boolean suffices(Reading reading, Distance distance) {
        return turns(reading, distance).size() >= least;
    }

    /** The one distance that a sweep is measured at. */
    @Nullable
    Distance sweepDistance() {
        return distances.isEmpty() ? null : distances.getFirst();
    }

    /** See {@link RoundScheduler#of}. */
    List<Sample> turns(Reading reading, @Nullable Distance distance) {
        return turns.of(new Entrant(reading.job(), reading.point()), distance);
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

    private void open(Job job, List<Point> points, Effort effort, List<Course> courses) {
        try {
            for (List<Point> own :
                    sweeps() ? List.of(points) : points.stream().map(List::of).toList()) {
                courses.add(new Course(job, own, job.contender().open(job.test(), own, effort)));
            }
        } catch (IOException e) {
            turns.fail(job, e);
        }
    }

    private Map<Entrant, Trial> prepare(List<Course> courses, Set<Point> step, Consumer<String> progress)
            throws InterruptedException {
        var ready = new LinkedHashMap<Entrant, Trial>();
        for (Course course : courses) {
            Optional<Point> point =
                    course.points().stream().filter(step::contains).findFirst();
            if (point.isPresent() && !turns.hasFailed(course.job())) {
                var entrant = new Entrant(course.job(), point.get());
                long start = System.nanoTime();
                try {
                    course.bout().prepare(entrant.point());
                    ready.put(entrant, course.bout());
                } catch (IOException e) {
                    turns.fail(course.job(), e);
                }
                progress.accept(course.job().contender().name() + ", "
                        + course.job().test() + ", " + entrant.point().size() + " B: prepared in "
                        + (System.nanoTime() - start) / 1_000_000 + " ms");
            }
        }
        return ready;
    }

    private void measure(Map<Entrant, Trial> ready, Effort effort) throws InterruptedException {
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
                sweeps() ? SPARE_LOOKS_IN_SWEEPS : SPARE_LOOKS_PER_ROUND * (effort.rounds() - 1));
    }

    private void close(Course course) {
        try {
            course.bout().close();
        } catch (IOException e) {
            turns.fail(course.job(), e);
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
