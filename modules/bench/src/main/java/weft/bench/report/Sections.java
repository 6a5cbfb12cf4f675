package weft.bench.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes the generated Markdown: the summary that opens the performance page, and the appendix with every row. */
final class Sections {
    /** The rows in the summary's table: latency, rate and bandwidth on shm, and the tcp device. */
    static final List<String> SUMMARY_ROWS = List.of(
            "rsocket-latency",
            "scm-latency",
            "message-rate",
            "rsocket-rate",
            "rsocket-bandwidth",
            "scm-write",
            "tcp-latency",
            "tcp-bandwidth");

    /** The sweep whose chart follows the summary's table. */
    static final String SUMMARY_SWEEP = "sweep-latency";

    private static final String TARGETS_LEGEND =
            "The device is `shm` unless the row says otherwise. Each line shows the comparison in which Weft does worst"
                    + " against its target. A ratio is Weft's figure over the other's: the median of the rounds, with"
                    + " the range. To meet its target, a row must also allocate nothing.";

    private final List<Outcome> outcomes;
    private final List<String> absent;
    private final List<Run> runs;
    private final StringBuilder text = new StringBuilder();

    private Sections(List<Outcome> outcomes, List<String> absent) {
        this.outcomes = outcomes;
        this.absent = absent;
        this.runs = outcomes.stream()
                .map(Outcome::run)
                .distinct()
                .sorted(Comparator.comparing(Run::started))
                .toList();
    }

    /** The outcomes are in page order, and {@code absent} names the rows that have no outcome. */
    static String summary(List<Outcome> outcomes, List<String> absent) {
        return new Sections(outcomes, absent).summary();
    }

    static String appendix(List<Outcome> outcomes, List<String> absent) throws IOException {
        return new Sections(outcomes, absent).appendix();
    }

    private String summary() {
        var rows = targets(parts().stream()
                .filter(outcome -> SUMMARY_ROWS.contains(outcome.row()))
                .toList());
        if (rows.size() > 1) {
            print(rows);
        }
        for (Outcome outcome : outcomes) {
            if (outcome.row().equals(SUMMARY_SWEEP) && !outcome.series().isEmpty()) {
                chart(outcome, Page.FOLDER + "/");
            }
        }
        paragraph(TARGETS_LEGEND);
        paragraph("Measured on " + runs.stream().map(Run::hardware).distinct().collect(joining(", and on ")) + "."
                + (runs.size() == 1 ? "" : " A letter names a row's run; do not compare figures of different runs.")
                + " The [appendix](" + Page.FOLDER + "/" + Page.APPENDIX
                + ") has every row, each comparison that Weft loses, the other charts and the method.");
        listRows("Rows that miss a target", rowsWith(Verdict.MISSED));
        listRows("Not measured in full", rowsWith(Verdict.UNKNOWN));
        listRows("Not measured", absent);
        return text.toString();
    }

    private String appendix() throws IOException {
        paragraph("# Performance: every row");
        paragraph("<!-- This file is generated from results.jsonl by modules/bench/run. Do not edit it. -->");
        paragraph(
                "[Performance](../performance.md) has the summary, and says how to read and repeat the measurements.");
        runs();
        section("Targets", TARGETS_LEGEND + " [Every comparison](#every-comparison) has the rest.", targets(parts()));
        losses();
        comparisons();
        sweeps();
        checks();
        try (InputStream method = Objects.requireNonNull(Sections.class.getResourceAsStream("method.md"))) {
            paragraph(new String(method.readAllBytes(), UTF_8).strip());
        }
        return text.toString().stripTrailing() + "\n";
    }

    private void runs() {
        paragraph("## Hardware");
        paragraph(
                runs.size() == 1
                        ? "Every row is from one run."
                        : "The rows are from " + runs.size()
                                + " runs, and each carries its run's letter. All figures within a"
                                + " row were measured together. Do not compare figures of different runs.");
        var rows = table("run", "started", "commit", "machine", "software", "measured for");
        for (Run run : runs) {
            rows.add(List.of(letter(run), run.started(), run.commit(), run.hardware(), run.software(), run.effort()));
        }
        print(rows);
        listRows("Not measured", absent);
        bullets(outcomes.stream()
                .flatMap(outcome -> outcome.problems().stream()
                        .map(problem -> name(outcome) + " lacks " + problem.replaceAll("\\s+", " ")))
                .toList());
    }

    private List<List<String>> targets(List<Outcome> parts) {
        var rows = table("row", "what", "cores", "Weft", "beside", "ratio", "target", "met");
        for (Outcome outcome : parts) {
            if (!outcome.ratios().isEmpty()) {
                Ratio ratio = deciding(outcome);
                rows.add(List.of(
                        name(outcome),
                        outcome.title(),
                        ratio.showDistance(),
                        ratio.show(ratio.ours()),
                        ratio.showRival() + ": " + ratio.show(ratio.theirs()),
                        ratio.showRatio(),
                        ratio.showTarget(),
                        word(outcome.verdict())
                                + doubt(ratio)
                                + (outcome.findings().stream().allMatch(Finding::met) ? "" : ": it allocates")));
            }
        }
        return rows;
    }

    /** The ratio that decides a verdict: an alternative that is met, or else the target with the worst margin. */
    private static Ratio deciding(Outcome outcome) {
        return outcome.ratios().stream()
                .filter(Ratio::measured)
                .max(Comparator.<Ratio, Boolean>comparing(
                                ratio -> ratio.role() == Ratio.Role.ALTERNATIVE && ratio.verdict() == Verdict.MET)
                        .thenComparing(ratio -> ratio.role() == Ratio.Role.TARGET)
                        .thenComparingDouble(Ratio::shortfall))
                .orElse(outcome.ratios().getFirst());
    }

    private void losses() {
        var losses = new ArrayList<String>();
        for (Outcome outcome : parts()) {
            String lost = outcome.ratios().stream()
                    .filter(Ratio::loses)
                    .map(ratio -> ratio.showRival() + ": " + ratio.show(ratio.theirs()) + " against Weft's "
                            + ratio.show(ratio.ours()))
                    .collect(joining("; "));
            if (!lost.isEmpty()) {
                losses.add(name(outcome) + cores(outcome.ratios().getFirst().distance()) + ": " + lost + ".");
            }
            if (!outcome.series().isEmpty()) {
                new SweepView(outcome).losses().forEach(loss -> losses.add(name(outcome) + ": " + loss + "."));
            }
        }
        paragraph("## Where Weft loses");
        paragraph(
                losses.isEmpty()
                        ? "No peer that was measured did better."
                        : "Every comparison in which a peer did better, whatever the target. For a sweep, the best peer is named.");
        bullets(losses);
    }

    private void comparisons() {
        var rows = table("row", "cores", "Weft", "beside", "its figure", "ratio", "target", "met");
        for (Outcome outcome : outcomes) {
            String name = name(outcome);
            for (Ratio ratio : outcome.ratios()) {
                rows.add(List.of(
                        name,
                        ratio.showDistance(),
                        ratio.show(ratio.ours()),
                        ratio.showRival(),
                        ratio.show(ratio.theirs()),
                        ratio.showRatio(),
                        ratio.showTarget(),
                        word(ratio.verdict()) + doubt(ratio)));
                name = "";
            }
            for (Finding finding : outcome.findings()) {
                if (!outcome.ratios().isEmpty() && !finding.met()) {
                    rows.add(List.of(
                            "",
                            "",
                            finding.showValue(),
                            finding.what(),
                            "",
                            "",
                            finding.showLimit(),
                            word(Verdict.MISSED)));
                }
            }
        }
        section("Every comparison", "Latencies are medians unless marked p99.", rows);
    }

    private void sweeps() {
        List<Outcome> sweeps =
                outcomes.stream().filter(outcome -> !outcome.series().isEmpty()).toList();
        if (!sweeps.isEmpty()) {
            paragraph("## Sweeps");
        }
        for (Outcome sweep : sweeps) {
            paragraph("### " + name(sweep) + cores(sweep.series().getFirst().distance()));
            chart(sweep, "");
            print(new SweepView(sweep).table());
        }
    }

    private void checks() {
        var rows = table("row", "what", "result", "limit", "met");
        for (Outcome outcome : outcomes) {
            String name = name(outcome) + ": " + outcome.title();
            for (Finding finding : outcome.ratios().isEmpty() ? outcome.findings() : List.<Finding>of()) {
                String met = word(finding.met() ? Verdict.MET : Verdict.MISSED);
                rows.add(List.of(name, finding.what(), finding.showValue(), finding.showLimit(), met));
                name = "";
            }
        }
        section("Idle cost, leaks and failure detection", "On rsocket over `shm`. Each runs once.", rows);
    }

    private void chart(Outcome sweep, String folder) {
        paragraph("![" + sweep.title() + "](" + folder + sweep.row() + ".svg)");
    }

    private List<String> rowsWith(Verdict verdict) {
        return outcomes.stream()
                .filter(outcome -> outcome.verdict() == verdict)
                .map(Outcome::row)
                .toList();
    }

    private void listRows(String label, List<String> rows) {
        if (!rows.isEmpty()) {
            paragraph(label + ": " + rows.stream().map(row -> "`" + row + "`").collect(joining(", ")) + ".");
        }
    }

    /** Every outcome, split by core distance. */
    private List<Outcome> parts() {
        return outcomes.stream().flatMap(row -> row.byDistance().stream()).toList();
    }

    private static String cores(@Nullable Distance distance) {
        return distance == null ? "" : ", " + distance.show() + " cores";
    }

    private String name(Outcome outcome) {
        return "`" + outcome.row() + "`" + (runs.size() == 1 ? "" : " (" + letter(outcome.run()) + ")");
    }

    private String letter(Run run) {
        int index = runs.indexOf(run);
        return Character.toString('A' + index % 26).repeat(1 + index / 26);
    }

    private static String doubt(Ratio ratio) {
        return ratio.unsteady() ? "; rounds disagree" : "";
    }

    private static String word(Verdict verdict) {
        return switch (verdict) {
            case MET -> "yes";
            case MISSED -> "**no**";
            case UNKNOWN -> "**unknown**";
            case NO_TARGET -> "";
        };
    }

    private static List<List<String>> table(String... headings) {
        return new ArrayList<>(List.of(List.of(headings)));
    }

    /** Writes a section, unless its table has only the heading row. */
    private void section(String heading, String introduction, List<List<String>> rows) {
        if (rows.size() > 1) {
            paragraph("## " + heading);
            paragraph(introduction);
            print(rows);
        }
    }

    private void print(List<List<String>> rows) {
        var lines = new ArrayList<>(rows);
        lines.add(1, Collections.nCopies(rows.getFirst().size(), "---"));
        paragraph(lines.stream()
                .map(cells -> "| " + String.join(" | ", cells) + " |")
                .collect(joining("\n")));
    }

    private void bullets(List<String> items) {
        if (!items.isEmpty()) {
            paragraph(items.stream().map(item -> "- " + item).collect(joining("\n")));
        }
    }

    private void paragraph(String words) {
        text.append(words).append("\n\n");
    }
}
