package weft.bench.trial;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.bench.report.Distance;

/**
 * One measurement of one contender.
 *
 * @param number its place among all the samples of its group of rows
 * @param distance the core distance before and after the sample, or null if they moved
 */
public record Sample(int number, @Nullable Distance distance, Map<String, Double> figures) {

    public double figure(String field) {
        return figures.getOrDefault(field, Double.NaN);
    }
}
