package weft.micrometer;

import java.util.HashMap;
import java.util.Map;
import weft.fabric.stat.CounterKey;
import weft.fabric.stat.ProcessCounters;

/**
 * Serves all the meters of one scrape from one reading of the fabrics. A registry does not say when a scrape begins, so a
 * meter that asks again marks the next one. Thread-safe.
 */
final class CounterReadings {
    private static final long OLDEST_NANOS = 100_000_000;

    private Map<Series, Long> unread = new HashMap<>();
    private long readAt;

    /** What one meter shows. The provider is empty for a figure of the whole process. */
    record Series(String provider, CounterKey key) {}

    static Map<Series, Long> readAll() {
        Map<Series, Long> values = new HashMap<>();
        ProcessCounters.read()
                .forEach((provider, counters) ->
                        counters.forEach((key, value) -> values.put(new Series(provider, key), value)));
        return values;
    }

    synchronized double read(Series series) {
        if (!unread.containsKey(series) || System.nanoTime() - readAt > OLDEST_NANOS) {
            unread = readAll();
            readAt = System.nanoTime();
        }
        Long value = unread.remove(series);
        return value == null ? Double.NaN : value.doubleValue();
    }
}
