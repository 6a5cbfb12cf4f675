package weft.provider.support.common;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import weft.fabric.Address;
import weft.fabric.stat.CounterKey;

/** Sums the traffic of a fabric's endpoints by device, when somebody asks. Thread-safe; it takes no queue's lock. */
public final class TrafficTotals {
    private static final Figure[] FIGURES = Figure.values();

    private final Set<Source> open = new LinkedHashSet<>();
    private final Map<String, long[]> ended = new HashMap<>();

    /** What is known of each endpoint. */
    public enum Figure {
        CONNECTIONS_OPEN(true),
        BYTES_SENT(false),
        BYTES_RECEIVED(false),
        MESSAGES_SENT(false),
        MESSAGES_RECEIVED(false),
        BYTES_WRITTEN(false),
        BYTES_READ(false),
        SENDS_PENDING(true),
        RECEIVES_PENDING(true),
        SENDS_REFUSED(false),
        RECEIVES_REFUSED(false);

        public final String counter = name().toLowerCase(Locale.ROOT);

        private final boolean gauge;

        Figure(boolean gauge) {
            this.gauge = gauge;
        }
    }

    /** One endpoint. */
    public abstract static class Source {
        public final long id;

        /** The peer's address, or a datagram endpoint's own. It names the device. */
        public final Address address;

        protected Source(long id, Address address) {
            this.id = id;
            this.address = address;
        }

        /** Called on any thread, and must take no lock. */
        public abstract long read(Figure figure);
    }

    TrafficTotals(List<String> devices) {
        for (String device : devices) {
            ended.put(device, new long[FIGURES.length]);
        }
    }

    public synchronized void add(Source source) {
        open.add(source);
    }

    /** Keeps the counts of an endpoint that has closed, and forgets the endpoint. May be called again. */
    public synchronized void retire(Source source) {
        if (open.remove(source)) {
            addTo(ended, source, false);
        }
    }

    /** The endpoints that have not been retired. */
    public synchronized List<Source> sources() {
        return List.copyOf(open);
    }

    synchronized void readInto(Map<CounterKey, Long> values) {
        Map<String, long[]> sums = new HashMap<>();
        ended.forEach((device, counts) -> sums.put(device, counts.clone()));
        for (Source source : open) {
            addTo(sums, source, true);
        }
        sums.forEach((device, counts) -> {
            for (Figure figure : FIGURES) {
                values.put(new CounterKey(figure.counter, device, "", figure.gauge), counts[figure.ordinal()]);
            }
        });
    }

    private static void addTo(Map<String, long[]> sums, Source source, boolean withGauges) {
        long[] counts = sums.computeIfAbsent(source.address.device(), _ -> new long[FIGURES.length]);
        for (Figure figure : FIGURES) {
            if (withGauges || !figure.gauge) {
                counts[figure.ordinal()] += source.read(figure);
            }
        }
    }
}
