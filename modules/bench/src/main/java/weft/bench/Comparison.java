package weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import weft.bench.Contender.Sample;

/** Weft beside its rivals, taking turns. Every ratio is Weft's figure over the rival's. */
record Comparison(String name, String title, Set<String> needs, Metric metric, Contender weft, List<Rival> rivals)
        implements Row {
    /** Reading the allocation counter costs a few bytes a run, which is far less than this. */
    private static final double NO_ALLOCATION = 0.01;

    /** A contender, with the ratio that Weft must reach if it is more than a yardstick. */
    record Rival(Contender contender, OptionalDouble target) {
        static Rival target(double ratio, Contender contender) {
            return new Rival(contender, OptionalDouble.of(ratio));
        }

        static Rival yardstick(Contender contender) {
            return new Rival(contender, OptionalDouble.empty());
        }
    }

    @Override
    public boolean run(int rounds, PrintStream out) throws IOException, InterruptedException {
        Map<Contender, List<Sample>> samples = takeTurns(rounds);
        List<Sample> ours = samples.getOrDefault(weft, List.of());
        boolean met = reportWeft(ours, out);
        for (Rival rival : rivals) {
            met &= reportRival(rival, values(ours), values(samples.getOrDefault(rival.contender(), List.of())), out);
        }
        return met;
    }

    /** Reverses the order each round, so that nobody always runs first. */
    private Map<Contender, List<Sample>> takeTurns(int rounds) throws IOException, InterruptedException {
        var order = new ArrayList<>(List.of(weft));
        rivals.forEach(rival -> order.add(rival.contender()));
        var samples = new LinkedHashMap<Contender, List<Sample>>();
        for (int round = 0; round < rounds; round++) {
            for (Contender contender : round % 2 == 0 ? order : order.reversed()) {
                samples.computeIfAbsent(contender, _ -> new ArrayList<>())
                        .add(contender.measurement().take());
            }
        }
        return samples;
    }

    private boolean reportWeft(List<Sample> samples, PrintStream out) {
        out.print(figures(weft, values(samples)));
        OptionalDouble allocated = samples.stream()
                .flatMapToDouble(sample -> sample.allocated().stream())
                .max();
        boolean met = allocated.orElse(0) < NO_ALLOCATION;
        allocated.ifPresent(bytes ->
                out.printf(Locale.ROOT, "  allocates %.2f B an operation, target 0: %s", bytes, Row.verdict(met)));
        out.println();
        return met;
    }

    private boolean reportRival(Rival rival, List<Double> ours, List<Double> theirs, PrintStream out) {
        Spread ratio = Spread.ofRatios(ours, theirs);
        out.print(figures(rival.contender(), theirs));
        out.printf(Locale.ROOT, "  ratio %.2f (%.2f to %.2f)", ratio.median(), ratio.least(), ratio.most());
        boolean met = true;
        if (rival.target().isPresent()) {
            double target = rival.target().getAsDouble();
            met = metric.lowerIsBetter() ? ratio.median() <= target : ratio.median() >= target;
            out.printf(
                    Locale.ROOT,
                    ", target %s %.2f: %s",
                    metric.lowerIsBetter() ? "<=" : ">=",
                    target,
                    Row.verdict(met));
        }
        out.println();
        return met;
    }

    private String figures(Contender contender, List<Double> values) {
        Spread spread = Spread.of(values);
        double percent = 100 * (spread.most() - spread.least()) / spread.median();
        return String.format(
                Locale.ROOT, "  %-24s %15s, spread %3.0f%%", contender.name(), metric.show(spread.median()), percent);
    }

    private static List<Double> values(List<Sample> samples) {
        return samples.stream().map(Sample::value).toList();
    }
}
