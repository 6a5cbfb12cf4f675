package weft.checks;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Has each provider choose a device for a peer with RoCE and for one without, whose addresses are the arguments. */
public final class LossyPeers {
    /** Waiting for a host without RDMA would take 30 s. A lost packet of the connection manager's costs about 6. */
    private static final Duration STALL = Duration.ofSeconds(25);

    private static final Duration PROMPT = Duration.ofSeconds(4);

    private LossyPeers() {}

    public static void main(String[] hosts) throws IOException {
        try (Echoes echoes = Echoes.listen("rsocket+verbs://" + hosts[0] + ":0")) {
            echoes.call(hosts[0], "verbs", 1); // This one is not timed, because it loads the classes.
        }
        List<Duration> times = new ArrayList<>();
        for (String provider : List.of("rsocket", "o2ib", "scm")) {
            for (String device : List.of("verbs", "tcp")) {
                String host = hosts[device.equals("verbs") ? 0 : 1];
                try (Echoes echoes = Echoes.listen(provider + "+" + device + "://" + host + ":0")) {
                    times.add(echoes.call(host, device, 400_003));
                    times.add(echoes.call(host, device, 1));
                }
            }
        }
        times.sort(null);
        Echoes.require(times.getLast().compareTo(STALL) < 0, "a connection stalled");
        Echoes.require(times.get(times.size() / 2).compareTo(PROMPT) < 0, "most connections were slow");
    }
}
