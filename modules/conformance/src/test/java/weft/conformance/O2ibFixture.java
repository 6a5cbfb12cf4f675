package weft.conformance;

import java.util.Map;
import java.util.random.RandomGenerator;

/** Both versions, and shallow queues, so that short conversations negotiate and run out of credits. */
public final class O2ibFixture implements ProviderFixture {
    @Override
    public String provider() {
        return "o2ib";
    }

    @Override
    public boolean reportsOversizedMessages() {
        return true;
    }

    @Override
    public Map<String, String> settings(RandomGenerator random) {
        return Map.of(
                "o2ib.version",
                random.nextInt(4) == 0 ? "1" : "2",
                "o2ib.peer_credits",
                Integer.toString(random.nextInt(1, 10)),
                "o2ib.checksum",
                Boolean.toString(random.nextInt(8) == 0),
                "o2ib.keepalive",
                random.nextInt(4) == 0 ? random.nextInt(100, 3000) + "ms" : "100s");
    }
}
