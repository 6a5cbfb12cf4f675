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
 * Runs trials in turn, and keeps their samples. A hypervisor moves its cores nearer and farther every few seconds,
 * which changes some figures tenfold. So turns are short, and each sample records the core distance at the time.
 */
public final class RoundScheduler {
    private static final int RARE_PERCENT = 15;

    private final Cores cores;
    private final Map<TrialKey, List<Sample>> taken = new HashMap<>();
    private final Map<Job, String> failures = new HashMap<>();
    private final List<Distance> seen = new ArrayList<>();
    private int count;

    public record TrialKey(Job job, Point point) {}

    public RoundScheduler(Cores cores) {
        this.cores = cores;
    }

    /** Runs the rounds, in alternating order so that no trial always runs first. */
    public void takeRounds(Map<TrialKey, Trial> trials, int rounds, boolean held) throws InterruptedException {
        List<TrialKey> order = List.copyOf(trials.keySet());
        for (int round = 0; round < rounds; round++) {
            if (held) {
                cores.hold();
            }
            Distance now = probe();
            for (TrialKey key : round % 2 == 0 ? order : order.reversed()) {
                now = take(key, trials, now);
            }
            cores.release();
        }
    }

    /**
     * Takes more samples at the distances where a trial has too few, probing the distance at most {@code probes} times.
     */
    public void fillUp(Map<TrialKey, Trial> trials, List<Distance> wanted, int least, int probes)
            throws InterruptedException {
        for (int left = probes;
                left > 0
                        && wanted.stream()
                                .anyMatch(at -> !lacking(trials, at, least).isEmpty());
                left--) {
            cores.hold();
            Distance now = probe();
            List<TrialKey> lacking = wanted.contains(now) ? lacking(trials, now, least) : List.of();
            if (lacking.isEmpty()) {
                cores.release();
            } else {
                take(lacking.get(left % lacking.size()), trials, now);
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

    /** The samples at a distance, or all of them for null. A failed job has none. */
    public List<Sample> of(TrialKey key, @Nullable Distance distance) {
        return hasFailed(key.job())
                ? List.of()
                : taken.getOrDefault(key, List.of()).stream()
                        .filter(turn -> distance == null || turn.distance() == distance)
                        .toList();
    }

    /** Records a job's failure. The other jobs go on. */
    public void fail(Job job, IOException cause) {
        failures.putIfAbsent(job, String.valueOf(cause.getMessage()));
    }

    public boolean hasFailed(Job job) {
        return failures.containsKey(job);
    }

    public String whyLacking(Job job) {
        return failures.getOrDefault(job, "it gave no figure");
    }

    /** Takes one sample, and returns the core distance after it. */
    private Distance take(TrialKey key, Map<TrialKey, Trial> trials, Distance before) throws InterruptedException {
        Trial trial = trials.get(key);
        if (trial == null || hasFailed(key.job())) {
            return before;
        }
        try {
            Map<String, Double> figures = trial.measure(key.point());
            Distance after = probe();
            taken.computeIfAbsent(key, _ -> new ArrayList<>())
                    .add(new Sample(count++, after == before ? after : null, figures));
            return after;
        } catch (IOException e) {
            fail(key.job(), e);
            return probe();
        }
    }

    private List<TrialKey> lacking(Map<TrialKey, Trial> trials, Distance distance, int least) {
        return trials.keySet().stream()
                .filter(key -> !hasFailed(key.job()) && of(key, distance).size() < least)
                .toList();
    }

    private Distance probe() throws InterruptedException {
        seen.add(cores.distance());
        return seen.getLast();
    }

    private long timesSeen(Distance distance) {
        return seen.stream().filter(distance::equals).count();
    }
}
