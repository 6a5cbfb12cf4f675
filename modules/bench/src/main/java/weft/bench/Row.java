package weft.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.util.Set;

/** One named line of the report. */
interface Row {
    String name();

    String title();

    /** The providers and devices without which it cannot run. */
    Set<String> needs();

    /** Measures, prints the figures, and returns whether every target was met. */
    boolean run(int rounds, PrintStream out) throws IOException, InterruptedException;

    static String verdict(boolean met) {
        return met ? "met" : "MISSED";
    }
}
