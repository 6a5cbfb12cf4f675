package weft.bench.trial;

import weft.bench.report.Metric;

/** One figure of one contender. */
public record Reading(Contender contender, Metric metric, Point point) {
    /** A contender and a test, for which one pair of processes is started. */
    public record Job(Contender contender, String test) {}

    public Job job() {
        return new Job(contender, metric.test());
    }

    public Reading of(Contender other) {
        return new Reading(other, metric, point);
    }

    public Reading as(Metric other) {
        return new Reading(contender, other, point);
    }

    Reading at(Point other) {
        return new Reading(contender, metric, other);
    }
}
