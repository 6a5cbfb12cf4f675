package weft.fabric.stat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import weft.linux.SharedMemory;

/**
 * The counters of all the fabrics that this process has had, summed by provider. A fabric's counts outlive it, because
 * fabrics come and go with their connections, and a metrics system takes a count that falls for a restart. Thread-safe.
 */
public final class ProcessCounters {
    private static final Map<Supplier<Map<CounterKey, Long>>, String> OPEN = new HashMap<>();
    private static final Map<String, Map<CounterKey, Long>> CLOSED = new HashMap<>();
    private static final List<Runnable> OBSERVERS = new CopyOnWriteArrayList<>();

    private ProcessCounters() {}

    /** Adds a fabric, whose counters must take no queue's lock, and returns the action to run when it closes. */
    public static Runnable publish(String provider, Supplier<Map<CounterKey, Long>> counters) {
        synchronized (OPEN) {
            OPEN.put(counters, provider);
        }
        announce();
        return () -> retire(counters);
    }

    private static void retire(Supplier<Map<CounterKey, Long>> counters) {
        synchronized (OPEN) {
            String provider = OPEN.remove(counters);
            if (provider != null) {
                Map<CounterKey, Long> totals = CLOSED.computeIfAbsent(provider, _ -> new HashMap<>());
                counters.get().forEach((key, value) -> totals.merge(key, key.gauge() ? 0 : value, Long::sum));
            }
        }
    }

    /** Returns the counters by provider, and the process's {@link #memory} under the empty name. */
    public static Map<String, Map<CounterKey, Long>> read() {
        Map<String, Map<CounterKey, Long>> all = new HashMap<>(Map.of("", memory()));
        synchronized (OPEN) {
            CLOSED.forEach((provider, totals) -> all.put(provider, new HashMap<>(totals)));
            OPEN.forEach((counters, provider) -> {
                Map<CounterKey, Long> totals = all.computeIfAbsent(provider, _ -> new HashMap<>());
                counters.get().forEach((key, value) -> totals.merge(key, value, Long::sum));
            });
        }
        return all;
    }

    /** The shared memory that Weft has mapped, and on Linux the memory that the process has locked or pinned. */
    public static Map<CounterKey, Long> memory() {
        Map<CounterKey, Long> values = new HashMap<>();
        values.put(new CounterKey("process_shared_bytes", "", "", true), SharedMemory.mappedBytes());
        try {
            long locked = lockedBytes(Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1));
            values.put(new CounterKey("process_locked_bytes", "", "", true), locked);
        } catch (IOException _) {
            // Other systems have no such file, and no adapter that Weft pins memory for.
        }
        return values;
    }

    /** Linux accounts for an adapter's registrations as pinned, and for {@code mlock} as locked, both in KiB. */
    static long lockedBytes(List<String> status) {
        long bytes = 0;
        for (String line : status) {
            if (line.startsWith("VmPin:") || line.startsWith("VmLck:")) {
                bytes += Long.parseLong(line.replaceAll("\\D", "")) * 1024;
            }
        }
        return bytes;
    }

    /** Runs an action whenever there may be a new counter, with no queue's lock held. The result ends that. */
    public static Runnable observe(Runnable onNewCounters) {
        OBSERVERS.add(onNewCounters);
        return () -> OBSERVERS.remove(onNewCounters);
    }

    static boolean isObserved() {
        return !OBSERVERS.isEmpty();
    }

    static void announce() {
        for (Runnable observer : OBSERVERS) {
            try {
                observer.run();
            } catch (RuntimeException e) {
                System.getLogger("weft").log(System.Logger.Level.ERROR, "cannot register Weft's meters", e);
            }
        }
    }
}
