package weft.micrometer;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;

/**
 * The counters of every fabric that this process has opened or will open, summed by provider and device. A count never
 * falls when a connection or a fabric closes. Thread-safe.
 *
 * {@snippet :
 * new WeftMetrics().bindTo(registry);
 * }
 */
public final class WeftMetrics implements MeterBinder, AutoCloseable {
    private final Tags tags;
    private final List<RegistryBinding> bindings = new ArrayList<>();

    /** Creates a binder whose meters have only Weft's own tags. */
    public WeftMetrics() {
        this(Tags.empty());
    }

    /** Creates a binder whose meters have these tags too. */
    public WeftMetrics(Iterable<Tag> tags) {
        this.tags = Tags.of(tags);
    }

    /** Registers the meters, and goes on registering new ones as fabrics open. */
    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        bindings.add(RegistryBinding.start(registry, tags));
    }

    /** Removes the meters. Until then Weft keeps the registries reachable. */
    @Override
    public synchronized void close() {
        bindings.forEach(RegistryBinding::close);
        bindings.clear();
    }
}
