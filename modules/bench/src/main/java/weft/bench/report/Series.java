package weft.bench.report;

import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.tool.text.Units;

/**
 * One contender's part of a sweep.
 *
 * @param sizes whether the places are sizes, rather than numbers of connections
 * @param distance the core distance, if known
 * @param rounds the values at each place
 */
public record Series(
        String name,
        Kind kind,
        Metric metric,
        boolean sizes,
        @Nullable Distance distance,
        SortedMap<Integer, List<Double>> rounds) {
    SortedMap<Integer, Double> medians() {
        var medians = new TreeMap<Integer, Double>();
        rounds.forEach((place, values) -> medians.put(place, Spread.of(values).median()));
        return medians;
    }

    String showPlace(int place) {
        return sizes ? Units.exactSize(place) : Integer.toString(place);
    }
}
