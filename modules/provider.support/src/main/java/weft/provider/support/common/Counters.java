package weft.provider.support.common;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** A fabric's named counts of things that happen off the data path. Thread-safe. */
public final class Counters {
    private final Map<String, AtomicLong> counts = new ConcurrentHashMap<>();
    private final Set<Sample> samples = ConcurrentHashMap.newKeySet();

    /** Returns a counter, which starts at 0. */
    public AtomicLong named(String name) {
        return counts.computeIfAbsent(name, _ -> new AtomicLong());
    }

    /** Adds one. */
    public void increment(String name) {
        named(name).incrementAndGet();
    }

    /** Adds the growth of a count that is kept elsewhere, such as in the kernel, whenever the counters are read. */
    public Sample sample(String name, LongSupplier source) {
        Sample sample = new Sample(named(name), source);
        samples.add(sample);
        return sample;
    }

    /** A count that is kept elsewhere. Its source is called on any thread, and must take no queue's lock. */
    public final class Sample {
        private final AtomicLong counter;
        private final LongSupplier source;
        private final AtomicLong seen = new AtomicLong();

        private Sample(AtomicLong counter, LongSupplier source) {
            this.counter = counter;
            this.source = source;
        }

        private void read() {
            long now = source.getAsLong();
            counter.addAndGet(Math.max(0, now - seen.getAndAccumulate(now, Math::max)));
        }

        /** Reads the source for the last time. */
        public void end() {
            if (samples.remove(this)) {
                read();
            }
        }
    }

    public Map<String, Long> snapshot() {
        samples.forEach(Sample::read);
        Map<String, Long> values = new TreeMap<>();
        counts.forEach((name, count) -> values.put(name, count.get()));
        return Collections.unmodifiableMap(values);
    }
}
