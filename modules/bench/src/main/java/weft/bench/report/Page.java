package weft.bench.report;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The performance page, its appendix and charts, and the stored outcomes from which they are generated. On the page
 * itself, only the text between the two markers is replaced.
 */
public final class Page {
    static final String BEGIN = "<!-- From here to the next marker is drawn by modules/bench/run. -->";
    static final String END = "<!-- End of what is drawn. -->";
    static final String FOLDER = "performance";
    static final String APPENDIX = "appendix.md";

    private final Path page;
    private final Path store;
    private final List<String> rows;
    private final Map<String, Outcome> outcomes = new HashMap<>();

    private Page(Path docs, List<String> rows) {
        this.page = docs.resolve("performance.md");
        this.store = docs.resolve(FOLDER).resolve("results.jsonl");
        this.rows = rows;
    }

    /**
     * Reads the page and the stored outcomes, so that a fault in either shows before anything has been measured.
     *
     * @param rows the names of all rows, in page order; a stored outcome with any other name is dropped
     */
    public static Page open(Path docs, List<String> rows) throws IOException {
        var page = new Page(docs, rows);
        page.withDrawn("");
        Store.read(page.store).forEach(outcome -> page.outcomes.put(outcome.row(), outcome));
        return page;
    }

    /** Stores the outcomes in place of earlier ones of the same rows, and draws everything again. */
    public void publish(List<Outcome> fresh) throws IOException {
        fresh.forEach(outcome -> outcomes.put(outcome.row(), outcome));
        List<Outcome> all =
                rows.stream().filter(outcomes::containsKey).map(outcomes::get).toList();
        if (all.isEmpty()) {
            throw new IOException("there are no results in " + store + "; measure some with --publish");
        }
        Files.createDirectories(page.resolveSibling(FOLDER));
        replace(store, Store.text(all));
        for (Outcome outcome : all) {
            if (!outcome.series().isEmpty()) {
                replace(store.resolveSibling(outcome.row() + ".svg"), new SweepView(outcome).svg());
            }
        }
        List<String> absent =
                rows.stream().filter(row -> !outcomes.containsKey(row)).toList();
        replace(store.resolveSibling(APPENDIX), Sections.appendix(all, absent));
        replace(page, withDrawn(Sections.summary(all, absent)));
    }

    private String withDrawn(String drawn) throws IOException {
        String text = Files.exists(page) ? Files.readString(page) : "";
        int begin = text.indexOf(BEGIN);
        int end = text.indexOf(END);
        if (begin < 0 || end < begin) {
            throw new IOException(page + " must hold the line " + BEGIN + " and then the line " + END);
        }
        return text.substring(0, begin) + BEGIN + "\n\n" + drawn + text.substring(end);
    }

    private static void replace(Path file, String text) throws IOException {
        Files.move(Files.writeString(file.resolveSibling(file.getFileName() + ".new"), text), file, ATOMIC_MOVE);
    }
}
