package weft.bench;

import java.util.List;
import weft.bench.report.Outcome;
import weft.bench.report.Run;

/** One named part of the report. */
interface Row {
    String name();

    String title();

    /** What must be measured for it. */
    List<Reading> readings();

    /** Whether its figures depend on how far apart the cores are. */
    default boolean mindsDistance() {
        return true;
    }

    Outcome outcome(Heat heat, Run run) throws InterruptedException;
}
