package weft.bench.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import weft.tool.measure.Chart;

/** A sweep as a chart, as a table, and as the places at which Weft loses. */
final class SweepView {
    private final Outcome outcome;
    private final Series first;
    private final Metric metric;
    private final SortedSet<Integer> places = new TreeSet<>();

    SweepView(Outcome outcome) {
        this.outcome = outcome;
        this.first = outcome.series().getFirst();
        this.metric = first.metric();
        outcome.series().forEach(series -> places.addAll(series.rounds().keySet()));
    }

    String svg() {
        var curves = new ArrayList<Chart.Curve>();
        for (Series series : outcome.series()) {
            var points = new TreeMap<>(series.medians());
            points.replaceAll((_, value) -> metric.inUnit(value));
            String name = series.name() + (points.isEmpty() ? " (not measured)" : "");
            curves.add(new Chart.Curve(name, series.kind() == Kind.FLOOR, points));
        }
        String title = outcome.title() + ", " + metric.unit() + (metric.lowerIsBetter() ? " (lower" : " (higher")
                + " is better)";
        return Chart.svg(
                List.of(new Chart(title, first.sizes() ? "message size" : "connections", first.sizes(), curves)));
    }

    /** The first row is the heading. */
    List<List<String>> table() {
        var rows = new ArrayList<List<String>>();
        rows.add(new ArrayList<>(List.of(metric.unit())));
        places.forEach(place -> rows.getFirst().add(first.showPlace(place)));
        for (Series series : outcome.series()) {
            Map<Integer, Double> medians = series.medians();
            rows.add(new ArrayList<>(List.of(series.name())));
            for (int place : places) {
                Double value = medians.get(place);
                rows.getLast().add(value == null ? "" : metric.number(value));
            }
        }
        return rows;
    }

    /** A sentence for each of Weft's providers that some peer beats somewhere. */
    List<String> losses() {
        var sentences = new ArrayList<String>();
        for (Series ours : outcome.series()) {
            var behind = new ArrayList<String>();
            if (ours.kind() == Kind.WEFT) {
                ours.medians().forEach((place, value) -> loss(place, value).ifPresent(behind::add));
            }
            if (!behind.isEmpty()) {
                sentences.add(ours.name() + " is behind at " + String.join("; ", behind));
            }
        }
        return sentences;
    }

    private Optional<String> loss(int place, double ours) {
        return outcome.series().stream()
                .filter(series -> series.kind() == Kind.PEER && series.rounds().containsKey(place))
                .map(series -> Map.entry(series.name(), ours / series.medians().getOrDefault(place, ours)))
                .filter(ratio -> badness(ratio.getValue()) > 1)
                .max(Comparator.comparingDouble(ratio -> badness(ratio.getValue())))
                .map(worst -> String.format(
                        Locale.ROOT, "%s (%.2f of %s)", first.showPlace(place), worst.getValue(), worst.getKey()));
    }

    private double badness(double ratio) {
        return metric.lowerIsBetter() ? ratio : 1 / ratio;
    }
}
