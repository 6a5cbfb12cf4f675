package weft.bench.report;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Outcomes as plain text, in ASCII whatever the locale. */
public final class Terminal {
    private Terminal() {}

    public static String describe(Outcome outcome) {
        var text = new StringBuilder(outcome.row() + ": " + outcome.title() + suffix(outcome.verdict()) + "\n");
        for (Ratio ratio : outcome.ratios()) {
            text.append("  %-5s %12s  %-28s %12s  %-20s %s%s\n"
                    .formatted(
                            ratio.showDistance(),
                            ratio.show(ratio.ours()),
                            ratio.showRival(),
                            ratio.show(ratio.theirs()),
                            ratio.showRatio(),
                            ratio.showTarget(),
                            suffix(ratio.verdict())));
        }
        if (!outcome.series().isEmpty()) {
            for (List<String> cells : new SweepView(outcome).table()) {
                text.append("  %-24s".formatted(cells.getFirst()));
                cells.stream().skip(1).map("%9s"::formatted).forEach(text::append);
                text.append('\n');
            }
        }
        for (Finding finding : outcome.findings()) {
            text.append("  " + finding.what() + ": " + finding.showValue() + ", " + finding.showLimit()
                    + suffix(finding.met() ? Verdict.MET : Verdict.MISSED) + "\n");
        }
        outcome.problems().forEach(problem -> text.append("  NOT MEASURED: " + problem + "\n"));
        return text.toString()
                .replace("µ", "u")
                .replace("≤", "<=")
                .replace("≥", ">=")
                .replace('–', '-');
    }

    public static String summary(List<Outcome> outcomes) {
        String missed = rows(outcomes.stream()
                .filter(outcome -> outcome.verdict() == Verdict.MISSED)
                .toList());
        String partial = rows(outcomes.stream()
                .filter(outcome -> !outcome.problems().isEmpty())
                .toList());
        return (missed.isEmpty() ? "No target was missed." : "Missed: " + missed + ".")
                + (partial.isEmpty() ? "" : " Not measured in full: " + partial + ".");
    }

    private static String rows(List<Outcome> outcomes) {
        return outcomes.stream().map(Outcome::row).collect(joining(", "));
    }

    private static String suffix(Verdict verdict) {
        return switch (verdict) {
            case NO_TARGET -> "";
            case MET -> ": met";
            case MISSED, UNKNOWN -> ": " + verdict.name();
        };
    }
}
