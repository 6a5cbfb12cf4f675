package weft.conformance;

import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import weft.device.Feature;

/** A narrow pace, so that a handful of connections wait for their turn. */
public final class ScmFixture implements ProviderFixture {
    @Override
    public String provider() {
        return "scm";
    }

    @Override
    public Set<Feature> needs() {
        return Set.of(Feature.EXCHANGED_ADDRESSES);
    }

    @Override
    public boolean reportsOversizedMessages() {
        return true;
    }

    @Override
    public Map<String, String> settings(RandomGenerator random) {
        return Map.of("scm.handshakes", Integer.toString(random.nextInt(1, 4)));
    }
}
