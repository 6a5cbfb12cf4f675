package weft.conformance;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.random.RandomGenerator;
import weft.device.Feature;
import weft.fabric.Fabric;

/**
 * What the suites need to know about one provider, found by {@link ServiceLoader}. A provider that can simply be opened
 * needs none.
 */
public interface ProviderFixture {
    /** The provider's name. */
    String provider();

    /**
     * Opens one side's fabric. Override this to start something first, such as a daemon, and hand that to {@link
     * Site#closeAfterwards}. On the simulator it must use the site's device for its clock and its sockets.
     */
    default Fabric open(Site site) throws IOException {
        return site.open(Map.of());
    }

    /** Picks one fabric's settings for a seed. Small buffers and queues make seeds faster, and reach more corners. */
    default Map<String, String> settings(RandomGenerator random) {
        return Map.of();
    }

    /** Whether the protocol tells a sender that its message was too long, so that the sender's error gives both sizes. */
    default boolean reportsOversizedMessages() {
        return false;
    }

    /** What the provider needs of an adapter. No case is generated for an adapter that lacks it. */
    default Set<Feature> needs() {
        return Set.of();
    }

    /** The provider's own scenarios, which seeds pick among the common ones. */
    default List<Scenario> scenarios() {
        return List.of();
    }
}
