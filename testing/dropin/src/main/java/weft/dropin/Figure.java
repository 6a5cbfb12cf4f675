package weft.dropin;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * One row of the table.
 *
 * @param key the name under which a client prints it
 * @param unit follows each number
 */
record Figure(String title, String key, String unit, Target target, double limit) {
    static final String HEADING = """
            | row | what | Weft | loopback TCP | Weft's speed | target | met |
            |---|---|---|---|---|---|---|""";

    enum Target {
        /** TCP's time over Weft's is at least the limit. */
        FASTER,
        /** Weft's rate over TCP's is at least the limit. */
        MORE,
        /** Weft's figure itself is at most the limit. */
        AT_MOST,
        /** Weft's figure exceeds TCP's by at most the limit. */
        AT_MOST_MORE
    }

    /** A Markdown row, from one figure of each for every round. */
    String row(String name, double[] weft, double[] tcp) {
        boolean absolute = target == Target.AT_MOST || target == Target.AT_MOST_MORE;
        double base = target == Target.AT_MOST_MORE ? median(tcp) : 0;
        double[] speeds = IntStream.range(0, weft.length)
                .mapToDouble(round -> target == Target.MORE ? weft[round] / tcp[round] : tcp[round] / weft[round])
                .toArray();
        boolean met = absolute ? median(weft) <= base + limit : median(speeds) >= limit;
        return String.join(
                        " | ",
                        "| `" + name + "`",
                        title,
                        withRange(weft, unit),
                        withRange(tcp, unit),
                        absolute ? "" : withRange(speeds, ""),
                        (target == Target.AT_MOST_MORE ? "≤ TCP + " : absolute ? "≤ " : "≥ ")
                                + (limit + " ").replace(".0 ", "").strip()
                                + (absolute ? unit : ""),
                        met ? "yes" : "**no**")
                + " |";
    }

    private static String withRange(double[] values, String unit) {
        var range = Arrays.stream(values).summaryStatistics();
        String middle = text(median(values)) + unit;
        return values.length == 1 ? middle : middle + " (" + text(range.getMin()) + "–" + text(range.getMax()) + ")";
    }

    private static double median(double[] values) {
        double[] sorted = Arrays.stream(values).sorted().toArray();
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
    }

    private static String text(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
    }
}
