package weft.conformance;

import java.util.Map;
import java.util.random.RandomGenerator;

/** A narrow pace, so that a handful of connections wait for their turn. */
public final class ScmFixture implements ProviderFixture {
    @Override
    public String provider() {
        return "scm";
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
