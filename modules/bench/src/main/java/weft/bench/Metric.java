package weft.bench;

import java.util.Locale;

/** What a comparison measures, named as the test of {@code weft perf} that measures it. */
enum Metric {
    LATENCY("p50_us", "%.3f us"),
    BANDWIDTH("gb_per_s", "%.2f GB/s"),
    RATE("per_second", "%,.0f /s"),
    CONNECT("per_second", "%,.0f /s");

    private final String field;
    private final String format;

    Metric(String field, String format) {
        this.field = field;
        this.format = format;
    }

    String test() {
        return name().toLowerCase(Locale.ROOT);
    }

    String field() {
        return field;
    }

    String show(double value) {
        return String.format(Locale.ROOT, format, value);
    }

    boolean lowerIsBetter() {
        return this == LATENCY;
    }
}
