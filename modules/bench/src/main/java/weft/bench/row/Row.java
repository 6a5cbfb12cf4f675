package weft.bench.row;

import java.util.List;
import weft.bench.report.Outcome;
import weft.bench.report.Run;
import weft.bench.trial.Reading;

/** One named part of the report. */
public interface Row {
    String name();

    String title();

    /** The figures that this row needs. */
    List<Reading> readings();

    /** Whether its figures depend on how far apart the cores are. */
    default boolean mindsDistance() {
        return true;
    }

    Outcome outcome(RowGroup group, Run run) throws InterruptedException;
}
