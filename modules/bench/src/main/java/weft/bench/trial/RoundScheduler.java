package weft.bench.trial;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.bench.report.Distance;
import weft.bench.trial.Reading.Job;

/**
 * Lets contenders take turns, and keeps their figures. A hypervisor moves its cores nearer and farther every few seconds,
 * which changes some figures tenfold. So turns are short, and each is filed under the distance that it was taken at.
 */
public final class RoundScheduler {
    private static final int RARE_PERCENT = 15;

    private final Cores cores;
    private final Map<Entrant, List<Sample>> taken = new HashMap<>();
    private final Map<Job, String> failures = new HashMap<>();
    private final List<Distance> seen = new ArrayList<>();
    private int count;

    public record Entrant(Job job, Point point) {}

    public RoundScheduler(Cores cores) {
        this.cores = cores;
    }

    /** Reverses the order each round, so that nobody always runs first. */
    public void takeRounds(Map<Entrant, Trial> bouts, int rounds, boolean held) throws InterruptedException {
        List<Entrant> order = List.copyOf(bouts.keySet());
        for (int round = 0; round < rounds; round++) {
            if (held) {
                cores.hold();
            }
            Distance now = look();
            for (Entrant entrant : round % 2 == 0 ? order : order.reversed()) {
                now = take(entrant, bouts, now);
            }
            cores.release();
        }
    }

    /** Waits for the distances at which somebody has too few turns, looking at most so many times. */
    public void fillUp(Map<Entrant, Trial> bouts, List<Distance> wanted, int least, int looks)
            throws InterruptedException {
        for (int left = looks;
                left > 0
                        && wanted.stream()
                                .anyMatch(at -> !lacking(bouts, at, least).isEmpty());
                left--) {
            cores.hold();
            Distance now = look();
            List<Entrant> lacking = wanted.contains(now) ? lacking(bouts, now, least) : List.of();
            if (lacking.isEmpty()) {
                cores.release();
            } else {
                take(lacking.get(left % lacking.size()), bouts, now);
            }
        }
        cores.release();
    }

    /** The distances that were not rare, the commonest first. */
    public List<Distance> usualDistances() {
        return Arrays.stream(Distance.values())
                .filter(distance -> timesSeen(distance) * 100 > seen.size() * (long) RARE_PERCENT)
                .sorted(Comparator.comparingLong(this::timesSeen).reversed())
                .toList();
    }

    /** An entrant's turns at a distance, or with null all of them. One that has failed has none. */
    public List<Sample> of(Entrant entrant, @Nullable Distance distance) {
        return hasFailed(entrant.job())
                ? List.of()
                : taken.getOrDefault(entrant, List.of()).stream()
                        .filter(turn -> distance == null || turn.distance() == distance)
                        .toList();
    }

    /** One that fails does not stop the others. */
    public void fail(Job job, IOException cause) {
        failures.putIfAbsent(job, String.valueOf(cause.getMessage()));
    }

    public boolean hasFailed(Job job) {
        return failures.containsKey(job);
    }

    public String whyLacking(Job job) {
        return failures.getOrDefault(job, "it gave no figure");
    }

    /** Returns the distance afterwards. */
    private Distance take(Entrant entrant, Map<Entrant, Trial> bouts, Distance before) throws InterruptedException {
        Trial bout = bouts.get(entrant);
        if (bout == null || hasFailed(entrant.job())) {
            return before;
        }
        try {
            Map<String, Double> figures = bout.measure(entrant.point());
            Distance after = look();
            taken.computeIfAbsent(entrant, _ -> new ArrayList<>())
                    .add(new Sample(count++, after == before ? after : null, figures));
            return after;
        } catch (IOException e) {
            fail(entrant.job(), e);
            return look();
        }
    }

    private List<Entrant> lacking(Map<Entrant, Trial> bouts, Distance distance, int least) {
        return bouts.keySet().stream()
                .filter(entrant ->
                        !hasFailed(entrant.job()) && of(entrant, distance).size() < least)
                .toList();
    }

    private Distance look() throws InterruptedException {
        seen.add(cores.distance());
        return seen.getLast();
    }

    private long timesSeen(Distance distance) {
        return seen.stream().filter(distance::equals).count();
    }
}
