package weft.bench.report;

import java.util.Locale;

/** How far apart two cores are, by the time that a cache line takes from one to the other. */
public enum Distance {
    /** Under 40 ns, as between two threads of one core. */
    CLOSE,
    /** Up to 130 ns, as between cores that share a cache. */
    NEAR,
    FAR;

    public static Distance of(double nanos) {
        return nanos < 40 ? CLOSE : nanos <= 130 ? NEAR : FAR;
    }

    String show() {
        return name().toLowerCase(Locale.ROOT);
    }
}
