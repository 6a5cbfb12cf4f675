package weft.rpc;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weft.fabric.Fabric;
import weft.fabric.spi.LayerCounters;

/** A client's or a server's calls so far. The figures are live, and any thread may read them. */
public final class RpcCounters {
    /** Each power of two has eight buckets. */
    private static final int FINE_BITS = 3;

    private static final Map<String, Long> LIMITS = Map.of(
            "10us",
            10_000L,
            "100us",
            100_000L,
            "1ms",
            1_000_000L,
            "10ms",
            10_000_000L,
            "100ms",
            100_000_000L,
            "1s",
            1_000_000_000L);

    private static final int STARTED = 0;
    private static final int FINISHED = 1;
    private static final int NANOS = 2;

    // Only the event loop's owner writes these two, so they need no atomic addition.
    private final AtomicLongArray totals = new AtomicLongArray(3);
    private final AtomicLongArray latencies = new AtomicLongArray(Long.SIZE << FINE_BITS);

    private final AtomicLongArray errors = new AtomicLongArray(RpcException.Kind.values().length);
    private final AtomicLong refused = new AtomicLong();

    RpcCounters() {}

    /** How many calls have completed, in any way. */
    public long calls() {
        return totals.get(FINISHED) + refused.get();
    }

    /** How many calls have been admitted and have not completed. */
    public long inFlight() {
        long finished = totals.get(FINISHED);
        return totals.get(STARTED) - finished;
    }

    /** How many calls have failed. */
    public long errors() {
        return Stream.of(RpcException.Kind.values()).mapToLong(this::errors).sum();
    }

    /** How many calls have failed in this way. */
    public long errors(RpcException.Kind kind) {
        return errors.get(kind.ordinal());
    }

    /** The sum of the completed calls' latencies, in nanoseconds. A call that was refused at once adds none. */
    public long totalNanos() {
        return totals.get(NANOS);
    }

    /**
     * The latency that this percentage of the admitted calls stayed within, at most an eighth too high; or 0 before the
     * first call.
     */
    public long latencyNanos(double percentile) {
        if (!(percentile >= 0 && percentile <= 100)) {
            throw new IllegalArgumentException("a percentile is from 0 to 100, not " + percentile);
        }
        long left = Math.max(1, (long) Math.ceil(totals.get(FINISHED) * percentile / 100));
        for (int bucket = 0; bucket < latencies.length(); bucket++) {
            left -= latencies.get(bucket);
            if (left <= 0) {
                int shift = Math.max((bucket >> FINE_BITS) - 1, 0);
                return ((bucket - ((long) shift << FINE_BITS) + 1) << shift) - 1;
            }
        }
        return 0;
    }

    /** Shows these figures among a fabric's counters, with names that begin with {@code side}. */
    void addTo(Fabric fabric, String side) {
        fabric.extension(LayerCounters.class).ifPresent(counters -> {
            counters.addCounter(side + "_calls", "", this::calls);
            counters.addGauge(side + "_calls_in_flight", this::inFlight);
            counters.addCounter(side + "_call_nanos", "", this::totalNanos);
            for (RpcException.Kind kind : RpcException.Kind.values()) {
                counters.addCounter(side + "_call_errors", kind.name().toLowerCase(Locale.ROOT), () -> errors(kind));
            }
            // Unlike percentiles, these counts can be added up over clients, and compared over time.
            LIMITS.forEach(
                    (name, nanos) -> counters.addCounter(side + "_calls_over_" + name, "", () -> slowerThan(nanos)));
        });
    }

    /** How many calls took longer than this. Those that took up to an eighth longer may be missed. */
    long slowerThan(long nanos) {
        long count = 0;
        for (int bucket = bucket(nanos) + 1; bucket < latencies.length(); bucket++) {
            count += latencies.get(bucket);
        }
        return count;
    }

    private static int bucket(long nanos) {
        int shift = Math.max(Long.SIZE - 1 - FINE_BITS - Long.numberOfLeadingZeros(nanos), 0);
        return (shift << FINE_BITS) + (int) (nanos >> shift);
    }

    void onStarted() {
        add(totals, STARTED, 1);
    }

    void onFinished(long nanos, RpcException.@Nullable Kind error) {
        add(latencies, bucket(nanos), 1);
        add(totals, NANOS, nanos);
        add(totals, FINISHED, 1);
        if (error != null) {
            errors.incrementAndGet(error.ordinal());
        }
    }

    /** Counts a call that was never admitted. Any thread may call this. */
    void onRefused(RpcException.Kind error) {
        refused.incrementAndGet();
        errors.incrementAndGet(error.ordinal());
    }

    private static void add(AtomicLongArray counts, int index, long amount) {
        counts.setRelease(index, counts.getPlain(index) + amount);
    }

    @Override
    public String toString() {
        return calls() + " calls, " + errors() + " errors, " + inFlight() + " in flight, median " + latencyNanos(50)
                + " ns, p99 " + latencyNanos(99) + " ns";
    }
}
