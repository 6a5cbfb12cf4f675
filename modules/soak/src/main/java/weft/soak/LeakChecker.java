package weft.soak;

import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import weft.soak.control.ProcessControl;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerRole;
import weft.tool.text.TextTable;

/**
 * Samples the resources that the long-lived workers hold between rounds, when they have no connection. The minimum of
 * the second quarter of the run is compared with that of the last, so that warm-up and late releases do not count.
 */
final class LeakChecker {
    /** A resource and its slack, which covers compiler threads, code, malloc's arenas and spare buffers. */
    enum Measure {
        DESCRIPTORS("descriptors", 2),
        MAPPINGS("mappings", 16),
        THREADS("threads", 3),
        HEAP("heap, KiB", 512),
        RESIDENT("resident, KiB", 32 << 10);

        private final String label;
        private final long slack;

        Measure(String label, long slack) {
            this.label = label;
            this.slack = slack;
        }
    }

    private static final int QUARTERS = 4;
    // A daemon remembers ended connections in a bounded table, which takes most of an hour to fill.
    private static final long DAEMON_TABLE_KIB = 4 << 10;

    private final Map<WorkerRole, List<long[]>> samples = new EnumMap<>(WorkerRole.class);

    void sample(WorkerRole role, ProcessControl process, long heapBytes) throws IOException {
        add(
                role,
                process.descriptors(),
                process.mappings(),
                process.status("Threads"),
                heapBytes >> 10,
                process.status("VmRSS"));
    }

    /** Takes a value for each {@link Measure}. */
    void add(WorkerRole role, long... values) {
        samples.computeIfAbsent(role, _ -> new ArrayList<>()).add(values);
    }

    void check() {
        samples.forEach((role, all) -> {
            for (Measure measure : Measure.values()) {
                long early = least(all, 1, measure);
                long late = least(all, QUARTERS - 1, measure);
                if (late > early + slack(role, measure)) {
                    throw new SoakViolation(
                            "growth: " + role.label() + " went from " + early + " to " + late + " " + measure.label);
                }
            }
        });
    }

    private static long slack(WorkerRole role, Measure measure) {
        return measure.slack + (role.isDaemon() && measure == Measure.HEAP ? DAEMON_TABLE_KIB : 0);
    }

    void print(PrintStream out) {
        var headings = new ArrayList<>(List.of("early -> late"));
        for (Measure measure : Measure.values()) {
            headings.add(measure.label);
        }
        var table = new TextTable(headings.toArray(String[]::new));
        samples.forEach((role, all) -> {
            var row = new ArrayList<>(List.of(role.label()));
            for (Measure measure : Measure.values()) {
                row.add(least(all, 1, measure) + " -> " + least(all, QUARTERS - 1, measure));
            }
            table.add(row.toArray());
        });
        table.print(out);
    }

    private static long least(List<long[]> all, int quarter, Measure measure) {
        int from = all.size() * quarter / QUARTERS;
        return all.subList(from, Math.max(from + 1, all.size() * (quarter + 1) / QUARTERS)).stream()
                .mapToLong(sample -> sample[measure.ordinal()])
                .min()
                .orElseThrow();
    }
}
