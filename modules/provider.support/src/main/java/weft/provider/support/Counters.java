package weft.provider.support;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A fabric's named counts of things that happen off the data path. Thread-safe. */
public final class Counters {
    private final Map<String, AtomicLong> counts = new ConcurrentHashMap<>();

    /** Returns a counter, which starts at 0. */
    public AtomicLong named(String name) {
        return counts.computeIfAbsent(name, _ -> new AtomicLong());
    }

    /** Adds one. */
    public void increment(String name) {
        named(name).incrementAndGet();
    }

    Map<String, Long> snapshot() {
        Map<String, Long> values = new TreeMap<>();
        counts.forEach((name, count) -> values.put(name, count.get()));
        return Collections.unmodifiableMap(values);
    }
}
