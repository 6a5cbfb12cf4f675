package weft.bench.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTest {
    private static final List<String> ROWS = List.of("fast", "slow", "sweep", "scm-latency", "sweep-latency");
    private static final Run MONDAY = new Run("2026-01-05T00:00:00Z", "abc", "a machine", "software", "briefly");
    private static final Run TUESDAY = new Run("2026-01-06T00:00:00Z", "def", "a machine", "software", "briefly");

    @TempDir
    private Path docs;

    @BeforeEach
    void writeByHand() throws IOException {
        Files.writeString(
                docs.resolve("performance.md"), "before\n" + Page.BEGIN + "\nstale\n" + Page.END + "\nafter\n");
    }

    @Test
    void theAppendixSaysWhereWeftLoses() throws IOException {
        assertThat(publish(latency("fast", MONDAY, 1), latency("slow", MONDAY, 3), sweep("sweep")))
                .contains("Every row is from one run.", "| 0.50 | ≤ 0.8 | yes |", "| 1.50 | ≤ 0.8 | **no** |")
                .contains("- `slow`: rival: 2.00 µs against Weft's 3.00 µs.")
                .contains("- `sweep`: Weft is behind at 1 KiB (0.50 of rival).")
                .contains("![title](sweep.svg)")
                .doesNotContain("- `fast`");
    }

    @Test
    void thePageKeepsItsOwnTextAndOpensWithOneTableAndOneChart() throws IOException {
        String appendix = publish(
                latency("scm-latency", MONDAY, 1), latency("slow", MONDAY, 3), sweep("sweep"), sweep("sweep-latency"));
        assertThat(page())
                .startsWith("before\n" + Page.BEGIN + "\n\n| row |")
                .endsWith("\nafter\n")
                .containsOnlyOnce("\n| --- ")
                .containsOnlyOnce("![")
                .containsSubsequence(
                        "| `scm-latency` |", "(performance/sweep-latency.svg)", "(performance/appendix.md)")
                .contains("Measured on a machine.", "Rows that miss a target: `slow`.", "Not measured: `fast`.")
                .doesNotContain("stale", "| `slow` |");
        assertThat(appendix).contains("| `scm-latency` |", "| `slow` |", "(sweep.svg)", "(sweep-latency.svg)");
    }

    @Test
    void theSummaryNamesRowsThatWereReallyMeasured() throws IOException {
        assertThat(Store.read(Path.of("../../docs/performance/results.jsonl")))
                .extracting(Outcome::row)
                .containsAll(Sections.SUMMARY_ROWS)
                .contains(Sections.SUMMARY_SWEEP);
    }

    @Test
    void saysWhenTheRoundsDisagreeAboutATarget() throws IOException {
        var ratio = new Ratio(
                Metric.MEDIAN,
                "rival",
                true,
                Ratio.Role.TARGET,
                0.8,
                null,
                List.of(1.0, 1.0, 5.0),
                List.of(2.0, 2.0, 2.0));
        assertThat(publish(new Outcome("fast", "title", MONDAY, List.of(ratio), List.of(), List.of(), List.of())))
                .contains("| 0.50 (0.50–2.50) | ≤ 0.8 | yes; rounds disagree |");
    }

    @Test
    void redrawsTheSameFromWhatItStored() throws IOException {
        String measured = publish(latency("fast", MONDAY, 1), sweep("sweep"));
        Path chart = docs.resolve("performance/sweep.svg");
        String drawn = Files.readString(chart);
        String summary = page();
        Files.delete(chart);
        writeByHand();
        assertThat(publish()).isEqualTo(measured).contains("Not measured: `slow`, `scm-latency`, `sweep-latency`.");
        assertThat(page()).isEqualTo(summary);
        assertThat(Files.readString(chart)).isEqualTo(drawn);
    }

    @Test
    void resultsThatNameNoDistanceOpen() throws IOException {
        Files.writeString(Files.createDirectory(docs.resolve("performance")).resolve("results.jsonl"), """
                {"version":1,"row":"fast","title":"title","run":{"started":"2026-01-05T00:00:00Z","commit":"abc",\
                "hardware":"a machine","software":"software","effort":"briefly"},"ratios":[{"metric":"MEDIAN",\
                "rival":"rival","peer":true,"role":"TARGET","target":0.8,"ours":[1.0],"theirs":[2.0]}],\
                "series":[],"findings":[],"problems":[]}
                """);
        assertThat(publish()).contains("| any |", "| 0.50 | ≤ 0.8 | yes |");
    }

    @Test
    void aRowThatIsMeasuredAgainIsMarkedAsFromAnotherRun() throws IOException {
        publish(latency("fast", MONDAY, 1), latency("slow", MONDAY, 3));
        assertThat(publish(latency("slow", TUESDAY, 1.5)))
                .contains("from 2 runs", "`fast` (A)", "`slow` (B)", "| B | 2026-01-06T00:00:00Z | def |")
                .doesNotContain("3.00 µs", "Every row is from one run");
        assertThat(page()).contains("do not compare figures of different runs");
    }

    @Test
    void refusesResultsOfAnotherVersionAndAPageWithoutMarkers() throws IOException {
        publish(latency("fast", MONDAY, 1));
        Path store = docs.resolve("performance/results.jsonl");
        Files.writeString(store, Files.readString(store).replace("\"version\":1", "\"version\":2"));
        assertThatIOException().isThrownBy(this::publish).withMessageContainingAll("line 1", "version");
        Files.writeString(docs.resolve("performance.md"), "all by hand");
        assertThatIOException().isThrownBy(this::publish).withMessageContaining(Page.BEGIN);
    }

    @Test
    void theRealPageHasItsMarkers() {
        assertThat(Path.of("../../docs/performance.md")).content(UTF_8).containsSubsequence(Page.BEGIN, Page.END);
    }

    /** Returns the appendix. */
    private String publish(Outcome... outcomes) throws IOException {
        Page.open(docs, ROWS).publish(List.of(outcomes));
        return Files.readString(docs.resolve("performance/appendix.md"));
    }

    private String page() throws IOException {
        return Files.readString(docs.resolve("performance.md"));
    }

    private static Outcome latency(String row, Run run, double ours) {
        var ratio = new Ratio(Metric.MEDIAN, "rival", true, Ratio.Role.TARGET, 0.8, null, List.of(ours), List.of(2.0));
        return new Outcome(row, "title", run, List.of(ratio), List.of(), List.of(), List.of());
    }

    private static Outcome sweep(String row) {
        List<Series> series = List.of(
                series("Weft", Kind.WEFT, 2, 2), series("rival", Kind.PEER, 1, 4), series("floor", Kind.FLOOR, 9, 9));
        return new Outcome(row, "title", MONDAY, List.of(), series, List.of(), List.of());
    }

    private static Series series(String name, Kind kind, double small, double large) {
        return new Series(
                name,
                kind,
                Metric.BANDWIDTH,
                true,
                null,
                new TreeMap<>(Map.of(8, List.of(small), 1024, List.of(large))));
    }
}
