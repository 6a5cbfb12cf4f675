package weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Set;

/** A row that holds rsocket on shared memory to a fixed limit, with no rival. It runs once. */
abstract class Check implements Row {
    static final String ANY_PORT = "rsocket+shm://127.0.0.1:0";

    private final String name;
    private final String title;

    Check(String name, String title) {
        this.name = name;
        this.title = title;
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final String title() {
        return title;
    }

    @Override
    public final Set<String> needs() {
        return Set.of("rsocket", "shm");
    }

    static boolean below(PrintStream out, String what, double value, double limit, String unit) {
        boolean met = value < limit;
        out.printf(Locale.ROOT, "  %-40s %9.2f %s, target < %.0f: %s%n", what, value, unit, limit, Row.verdict(met));
        return met;
    }

    /** The address at which a weft command says that it listens. */
    static String listeningAddress(Child listener) throws IOException {
        String prefix = "listening on ";
        String line;
        do {
            line = listener.readErrorLine();
        } while (!line.startsWith(prefix));
        return line.substring(prefix.length());
    }
}
