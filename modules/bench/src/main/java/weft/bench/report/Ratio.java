package weft.bench.report;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Compares Weft with one rival. Each has a value for every round, or no values if it could not be measured.
 *
 * @param peer whether the other is a rival product, rather than a floor or Weft itself
 * @param distance the core distance in all these rounds, or null if distance was ignored
 */
public record Ratio(
        Metric metric,
        String rival,
        boolean peer,
        Role role,
        double target,
        @Nullable Distance distance,
        List<Double> ours,
        List<Double> theirs) {
    public enum Role {
        TARGET,
        /** A row that meets this ratio need not meet its other targets. */
        ALTERNATIVE,
        YARDSTICK
    }

    boolean measured() {
        return !ours.isEmpty() && ours.size() == theirs.size();
    }

    Verdict verdict() {
        if (role == Role.YARDSTICK) {
            return Verdict.NO_TARGET;
        }
        return !measured() ? Verdict.UNKNOWN : reaches(target) ? Verdict.MET : Verdict.MISSED;
    }

    /** Whether some rounds met the target and others missed it. */
    boolean unsteady() {
        if (role == Role.YARDSTICK || !measured()) {
            return false;
        }
        Spread ratio = Spread.ofRatios(ours, theirs);
        return ratio.least() < target && target < ratio.most();
    }

    /** Whether a rival product did better, whatever the target. */
    boolean loses() {
        return peer && measured() && !reaches(1);
    }

    /** The median's margin against the target, as a factor: above 1 is a miss. */
    double shortfall() {
        double median = Spread.ofRatios(ours, theirs).median();
        return metric.lowerIsBetter() ? median / target : target / median;
    }

    String showDistance() {
        return distance == null ? "any" : distance.show();
    }

    String showRival() {
        return rival + (metric == Metric.P99 ? ", p99" : "");
    }

    String show(List<Double> values) {
        return values.isEmpty() ? "not measured" : metric.show(Spread.of(values).median());
    }

    String showRatio() {
        if (!measured()) {
            return "";
        }
        Spread ratio = Spread.ofRatios(ours, theirs);
        String figure = ratio.median() < 0.01 ? "%.3f" : "%.2f";
        String format = ours.size() == 1 ? figure : figure + " (" + figure + "–" + figure + ")";
        return String.format(Locale.ROOT, format, ratio.median(), ratio.least(), ratio.most());
    }

    String showTarget() {
        String bound = (metric.lowerIsBetter() ? "≤ " : "≥ ")
                + BigDecimal.valueOf(target).stripTrailingZeros().toPlainString();
        return switch (role) {
            case TARGET -> bound;
            case ALTERNATIVE -> bound + " is enough";
            case YARDSTICK -> "";
        };
    }

    private boolean reaches(double bound) {
        double median = Spread.ofRatios(ours, theirs).median();
        return metric.lowerIsBetter() ? median <= bound : median >= bound;
    }
}
