package weft.bench.row;

import java.io.IOException;
import java.util.List;
import weft.bench.process.BenchProcess;
import weft.bench.report.Finding;
import weft.bench.report.Outcome;
import weft.bench.report.Run;
import weft.bench.trial.Reading;

/** A row that holds rsocket on shared memory to fixed limits, with no rival. It runs once. */
abstract class Check implements Row {
    static final String ANY_PORT = "rsocket+shm://127.0.0.1:0";

    private final String name;
    private final String title;

    Check(String name, String title) {
        this.name = name;
        this.title = title;
    }

    abstract List<Finding> run() throws IOException, InterruptedException;

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final String title() {
        return title;
    }

    @Override
    public final List<Reading> readings() {
        return List.of();
    }

    @Override
    public final Outcome outcome(RowGroup group, Run run) throws InterruptedException {
        try {
            return new Outcome(name, title, run, List.of(), List.of(), run(), List.of());
        } catch (IOException e) {
            return new Outcome(name, title, run, List.of(), List.of(), List.of(), List.of("Weft: " + e.getMessage()));
        }
    }

    /** The address at which a weft command says that it listens. */
    static String listeningAddress(BenchProcess listener) throws IOException {
        String prefix = "listening on ";
        String line;
        do {
            line = listener.readErrorLine();
        } while (!line.startsWith(prefix));
        return line.substring(prefix.length());
    }
}
