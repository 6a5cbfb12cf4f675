package weft.conformance;

import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/** Small rings and queues, so that short conversations wrap them and run out of credits. */
public final class RsocketFixture implements ProviderFixture {
    @Override
    public String provider() {
        return "rsocket";
    }

    @Override
    public boolean reportsOversizedMessages() {
        return true;
    }

    @Override
    public Map<String, String> settings(RandomGenerator random) {
        return Map.of(
                "rsocket.mem_default", Integer.toString(random.nextInt(1024, 2048) << random.nextInt(7)),
                "rsocket.wmem_default", Integer.toString(random.nextInt(4096, 8192) << random.nextInt(3)),
                "rsocket.sqsize_default", Integer.toString(random.nextInt(16, 40)),
                "rsocket.rqsize_default", Integer.toString(random.nextInt(16, 40)),
                "rsocket.inline_default", Integer.toString(random.nextInt(100)),
                "rsocket.keepalive", random.nextInt(4) == 0 ? random.nextInt(1, 3000) + "ms" : "0");
    }

    @Override
    public List<Scenario> scenarios() {
        return List.of(
                new Scenario("keepalive", 1, RsocketScenarios::keepaliveNoticesACrash),
                new Scenario("mapped writes", 1, RsocketScenarios::mappedWritesLandBeforeLaterBytes));
    }
}
