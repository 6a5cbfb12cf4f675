package weft.cli.perf;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import weft.cli.perf.traffic.PerfPlan;
import weft.tool.measure.Chart;
import weft.tool.measure.Chart.Curve;
import weft.tool.text.Text;
import weft.tool.text.Units;
import weft.tool.text.UsageException;

/**
 * Draws {@code --chart}: a chart for each test. The first parameter that varies is the axis; the others make the
 * curves.
 */
final class SweepChart {
    private enum Dimension {
        SIZE("message size", PerfPlan::size),
        CONNECTIONS("connections", PerfPlan::connections),
        // A logarithmic axis cannot show zero, so the busy connections are added.
        IDLE("connections, the idle ones included", plan -> plan.connections() + plan.idle());

        private final String label;

        @SuppressWarnings("ImmutableEnumChecker")
        private final ToIntFunction<PerfPlan> place;

        Dimension(String label, ToIntFunction<PerfPlan> place) {
            this.label = label;
            this.place = place;
        }

        String describe(PerfPlan plan) {
            return switch (this) {
                case SIZE -> Units.exactSize(plan.size());
                case CONNECTIONS -> plan.connections() + " busy";
                case IDLE -> plan.idle() + " idle";
            };
        }
    }

    private SweepChart() {}

    /** Checks the file before the tests run, so that their results are not lost. */
    static void checkWritable(Path file) {
        Path directory = file.toAbsolutePath().getParent();
        if (directory == null
                || Files.isDirectory(file)
                || !Files.isDirectory(directory)
                || !Files.isWritable(Files.exists(file) ? file : directory)) {
            throw new UsageException("cannot write a chart to " + file + "; name a file in a writable directory");
        }
    }

    static void write(Path file, List<PerfResult> results) throws IOException {
        List<Chart> charts = results.stream()
                .collect(groupingBy(result -> result.plan().test(), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(SweepChart::chart)
                .toList();
        try {
            Files.writeString(file, Chart.svg(charts));
        } catch (IOException e) {
            throw new IOException("cannot write the chart to " + file + ": " + Text.reason(e), e);
        }
    }

    private static Chart chart(List<PerfResult> results) {
        PerfResult first = results.getFirst();
        var varying = new ArrayList<>(List.of(Dimension.values()));
        varying.removeIf(dimension -> results.stream()
                .allMatch(result -> dimension.describe(result.plan()).equals(dimension.describe(first.plan()))));
        boolean connects = first.plan().test() == PerfPlan.Test.CONNECT;
        Dimension across =
                !varying.isEmpty() ? varying.removeFirst() : connects ? Dimension.CONNECTIONS : Dimension.SIZE;

        var points = new LinkedHashMap<String, SortedMap<Integer, Double>>();
        for (PerfResult result : results) {
            var rest = new StringBuilder();
            varying.forEach(dimension -> rest.append(", ").append(dimension.describe(result.plan())));
            figures(result)
                    .forEach(figure -> points.computeIfAbsent(figure.getKey() + rest, _ -> new TreeMap<>())
                            .put(across.place.applyAsInt(result.plan()), figure.getValue()));
        }
        var curves = new ArrayList<Curve>();
        points.forEach((name, line) -> curves.add(new Curve(name, false, line)));
        return new Chart(title(first), across.label, across == Dimension.SIZE, curves);
    }

    private static List<Map.Entry<String, Double>> figures(PerfResult result) {
        return switch (result.plan().test()) {
            case LATENCY, CALL ->
                List.of(Map.entry("median", result.microseconds(50)), Map.entry("p99", result.microseconds(99)));
            case BANDWIDTH -> List.of(Map.entry("delivered", result.gigabytesPerSecond()));
            case RATE -> List.of(Map.entry("delivered", result.totals().perSecond() / 1e6));
            case CONNECT -> List.of(Map.entry("made", result.totals().perSecond()));
        };
    }

    private static String title(PerfResult result) {
        PerfPlan plan = result.plan();
        String what = switch (plan.test()) {
            case LATENCY -> "Latency, µs";
            case CALL -> "A whole call, µs";
            case BANDWIDTH -> "Bandwidth, GB/s";
            case RATE -> "Million messages a second";
            case CONNECT -> "Connections a second";
        };
        return what + ": " + result.provider() + "+" + result.device() + ", " + Text.of(plan.kind())
                + (plan.op() == PerfPlan.Op.SEND ? "" : ", " + Text.of(plan.op()));
    }
}
