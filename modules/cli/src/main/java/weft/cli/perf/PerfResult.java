package weft.cli.perf;

import static weft.tool.text.Text.format;

import java.util.LinkedHashMap;
import org.HdrHistogram.Histogram;
import weft.cli.perf.traffic.PerfPlan;
import weft.tool.measure.RoundTotals;
import weft.tool.text.Json;
import weft.tool.text.Text;
import weft.tool.text.Units;

/** One test's figures, for programs and for people. */
record PerfResult(PerfPlan plan, String provider, String device, RoundTotals totals, Histogram roundTrips) {
    private static final String COLUMNS = "%-10s %-14s %-9s %-6s %8s  %-44s %9s";

    static String heading() {
        return COLUMNS.formatted("test", "over", "kind", "op", "size", "result", "allocated");
    }

    String row() {
        return COLUMNS.formatted(
                Text.of(plan.test()),
                provider + "+" + device,
                Text.of(plan.kind()),
                connects() ? "" : Text.of(plan.op()),
                connects() ? "" : Units.exactSize(plan.size()),
                figures() + connectionCounts(),
                format("%.0f B/op", allocatedPerOperation()));
    }

    String json() {
        var fields = new LinkedHashMap<String, Object>();
        fields.put("test", plan.test());
        fields.put("provider", provider);
        fields.put("device", device);
        fields.put("kind", plan.kind());
        fields.put("op", plan.op());
        fields.put("size", connects() ? 0 : plan.size());
        fields.put("connections", plan.connections());
        fields.put("idle", plan.idle());
        switch (plan.test()) {
            case LATENCY, CALL -> {
                fields.put("p50_us", microseconds(50));
                fields.put("p99_us", microseconds(99));
                fields.put("p999_us", microseconds(99.9));
                fields.put("mean_us", oneWayMicroseconds(Math.round(roundTrips.getMean())));
            }
            case BANDWIDTH -> fields.put("gb_per_s", gigabytesPerSecond());
            case RATE -> {
                fields.put("per_second", totals.perSecond());
                fields.put("batch", plan.batch());
            }
            case CONNECT -> fields.put("per_second", totals.perSecond());
        }
        fields.put("allocated_bytes_per_op", Math.round(allocatedPerOperation() * 100) / 100.0);
        return Json.of(fields);
    }

    private String figures() {
        return switch (plan.test()) {
            case LATENCY, CALL ->
                format("%.3f us (p99 %.3f, p99.9 %.3f)", microseconds(50), microseconds(99), microseconds(99.9));
            case BANDWIDTH -> format("%.4g GB/s", gigabytesPerSecond());
            case RATE ->
                format("%,.0f /s", totals.perSecond())
                        + (plan.batch() > 1 ? ", posted " + plan.batch() + " at a time" : "");
            case CONNECT ->
                format("%,.0f /s (%,d in %.3f s)", totals.perSecond(), totals.delivered(), totals.nanos() / 1e9);
        };
    }

    private String connectionCounts() {
        return (plan.connections() > 1 && !connects() ? format(", %,d connections", plan.connections()) : "")
                + (plan.idle() > 0 ? format(", among %,d idle", plan.idle()) : "");
    }

    double microseconds(double percentile) {
        return oneWayMicroseconds(roundTrips.getValueAtPercentile(percentile));
    }

    /** Halves a round trip, except that of a remote read or a call, which a program sees only as a whole. */
    private double oneWayMicroseconds(long roundTripNanos) {
        return roundTripNanos / (plan.op() == PerfPlan.Op.READ || plan.test() == PerfPlan.Test.CALL ? 1e3 : 2e3);
    }

    double gigabytesPerSecond() {
        return totals.perSecond() * plan.size() / 1e9;
    }

    private double allocatedPerOperation() {
        return (double) totals.allocatedBytes() / totals.delivered();
    }

    private boolean connects() {
        return plan.test() == PerfPlan.Test.CONNECT;
    }
}
