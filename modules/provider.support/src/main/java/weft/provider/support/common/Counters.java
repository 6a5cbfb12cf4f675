package weft.provider.support.common;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import weft.fabric.Reason;
import weft.fabric.spi.LayerCounters;
import weft.fabric.stat.CounterKey;

/** A fabric's counters: its endpoints' traffic, and named counts of what happens off the data path. Thread-safe. */
public final class Counters implements LayerCounters {
    private static final String FALLBACKS = "fallbacks";
    private static final List<String> OF_EACH_DEVICE =
            List.of("connections_made", "connections_accepted", "connections_failed", "datagrams_dropped");
    private static final List<Reason> FALLBACK_REASONS = List.of(
            Reason.NO_LISTENER, Reason.UNREACHABLE, Reason.UNAVAILABLE, Reason.BAD_ADDRESS, Reason.NO_RESOURCES);

    private final List<String> devices;
    private final Runnable onNewCounter;
    private final TrafficTotals traffic;
    private final Map<CounterKey, AtomicLong> counts = new ConcurrentHashMap<>();
    private final Map<CounterKey, LongSupplier> supplied = new ConcurrentHashMap<>();
    private final Set<Sample> samples = ConcurrentHashMap.newKeySet();

    /** Creates the counters of a fabric with these devices, best first. {@code onNewCounter} may run under any lock. */
    public Counters(List<String> devices, Runnable onNewCounter) {
        this.devices = devices;
        this.onNewCounter = onNewCounter;
        this.traffic = new TrafficTotals(devices);
    }

    public TrafficTotals traffic() {
        return traffic;
    }

    /** Returns a counter, which starts at 0. The device is empty for a counter of the whole fabric. */
    public AtomicLong named(String name, String device) {
        return counter(new CounterKey(name, device, "", false));
    }

    private AtomicLong counter(CounterKey key) {
        AtomicLong made = new AtomicLong();
        AtomicLong known = counts.putIfAbsent(key, made);
        if (known == null) {
            onNewCounter.run();
        }
        return known == null ? made : known;
    }

    /** Adds one to a counter of the whole fabric. */
    public void increment(String name) {
        increment(name, "");
    }

    public void increment(String name, String device) {
        named(name, device).incrementAndGet();
    }

    /** Counts a connection that is on this device because a better one failed. */
    public void onFallback(String device, Reason reason) {
        counter(fallback(device, reason)).incrementAndGet();
    }

    private static CounterKey fallback(String device, Reason reason) {
        return new CounterKey(FALLBACKS, device, reason.name().toLowerCase(Locale.ROOT), false);
    }

    @Override
    public void addCounter(String name, String reason, LongSupplier total) {
        supply(new CounterKey(name, "", reason, false), total);
    }

    @Override
    public void addGauge(String name, LongSupplier level) {
        supply(new CounterKey(name, "", "", true), level);
    }

    private void supply(CounterKey key, LongSupplier source) {
        supplied.merge(key, source, (first, second) -> () -> first.getAsLong() + second.getAsLong());
        onNewCounter.run();
    }

    /** Adds the growth of a count that is kept elsewhere, such as in the kernel, whenever the counters are read. */
    public Sample sample(String name, String device, LongSupplier source) {
        Sample sample = new Sample(named(name, device), source);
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

    /** Reads everything. The counters that every fabric has are there at 0, so that an alert sees their first step. */
    public Map<CounterKey, Long> read() {
        Map<CounterKey, Long> values = new HashMap<>();
        for (String device : devices) {
            OF_EACH_DEVICE.forEach(name -> values.put(new CounterKey(name, device, "", false), 0L));
            FALLBACK_REASONS.forEach(reason -> values.put(fallback(device, reason), 0L));
        }
        samples.forEach(Sample::read);
        counts.forEach((key, count) -> values.put(key, count.get()));
        supplied.forEach((key, source) -> values.merge(key, source.getAsLong(), Long::sum));
        traffic.readInto(values);
        return values;
    }
}
