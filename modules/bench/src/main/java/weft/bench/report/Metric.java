package weft.bench.report;

import java.util.Locale;

/** A figure that contenders print, under the name that {@code weft perf --json} gives it. */
public enum Metric {
    MEDIAN("latency", "p50_us", "µs", 1),
    P99("latency", "p99_us", "µs", 1),
    BANDWIDTH("bandwidth", "gb_per_s", "GB/s", 1),
    RATE("rate", "per_second", "M/s", 1e6),
    CONNECT("connect", "per_second", "/s", 1),
    START("start", "ms", "ms", 1);

    private final String test;
    private final String field;
    private final String unit;
    private final double scale;

    Metric(String test, String field, String unit, double scale) {
        this.test = test;
        this.field = field;
        this.unit = unit;
        this.scale = scale;
    }

    /** The test that yields it. */
    public String test() {
        return test;
    }

    public String field() {
        return field;
    }

    public String unit() {
        return unit;
    }

    public double inUnit(double value) {
        return value / scale;
    }

    /** To three figures, or more if it has more whole digits. */
    public String number(double value) {
        double shown = inUnit(value);
        int decimals = shown > 0 ? Math.clamp(2 - (long) Math.floor(Math.log10(shown)), 0, 6) : 0;
        return String.format(Locale.ROOT, "%,." + decimals + "f", shown);
    }

    public String show(double value) {
        return number(value) + " " + unit;
    }

    public boolean lowerIsBetter() {
        return this == MEDIAN || this == P99 || this == START;
    }
}
