package weft.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;
import weft.fabric.stat.CounterKey;
import weft.fabric.stat.ProcessCounters;
import weft.micrometer.CounterReadings.Series;

/** Keeps one meter in a registry for each part of each counter. Thread-safe. */
final class RegistryBinding {
    private static final String NANOS = "_nanos";

    private final MeterRegistry registry;
    private final Tags common;
    // A meter holds its source weakly. This object holds it strongly, and ProcessCounters holds this object.
    private final CounterReadings readings = new CounterReadings();
    private final Map<Series, Meter> meters = new HashMap<>();
    private Runnable stopObserving = () -> {};
    private boolean closed;

    private RegistryBinding(MeterRegistry registry, Tags common) {
        this.registry = registry;
        this.common = common;
    }

    static RegistryBinding start(MeterRegistry registry, Tags common) {
        RegistryBinding binding = new RegistryBinding(registry, common);
        binding.stopObserving = ProcessCounters.observe(binding::registerNew);
        binding.registerNew();
        return binding;
    }

    synchronized void close() {
        closed = true;
        stopObserving.run();
        meters.values().forEach(registry::remove);
    }

    private synchronized void registerNew() {
        if (!closed && !registry.isClosed()) {
            CounterReadings.readAll().keySet().forEach(series -> meters.computeIfAbsent(series, this::register));
        }
    }

    private Meter register(Series series) {
        CounterKey key = series.key();
        Tags tags = common;
        for (var tag : Map.of("provider", series.provider(), "device", key.device(), "reason", key.reason())
                .entrySet()) {
            tags = tag.getValue().isEmpty() ? tags : tags.and(tag.getKey(), tag.getValue());
        }
        String name = "weft." + key.name().replace(NANOS, "").replace('_', '.');
        if (key.gauge()) {
            return Gauge.builder(name, readings, source -> source.read(series))
                    .tags(tags)
                    .register(registry);
        }
        boolean isTime = key.name().endsWith(NANOS);
        return FunctionCounter.builder(name, readings, source -> source.read(series) / (isTime ? 1e9 : 1))
                .baseUnit(isTime ? "seconds" : null)
                .tags(tags)
                .register(registry);
    }
}
