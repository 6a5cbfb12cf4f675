package weft.fabric;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How to listen, connect or bind. Immutable. */
public final class EndpointOptions {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
    private static final int LONGEST_IN_PLACE = 16 << 20;

    private final EndpointKind kind;
    private final Duration timeout;
    private final byte[] privateData;
    private final Map<String, String> settings;
    private final @Nullable SharedReceives sharedReceives;
    private final int longestInPlace;

    private EndpointOptions(
            EndpointKind kind,
            Duration timeout,
            byte[] privateData,
            Map<String, String> settings,
            @Nullable SharedReceives sharedReceives,
            int longestInPlace) {
        if (longestInPlace > 0 && (sharedReceives != null || kind != EndpointKind.MESSAGE)) {
            throw new IllegalArgumentException("only a MESSAGE endpoint without shared receives can receive in place");
        }
        this.kind = kind;
        this.timeout = timeout;
        this.privateData = privateData;
        this.settings = settings;
        this.sharedReceives = sharedReceives;
        this.longestInPlace = longestInPlace;
    }

    /** The defaults: 30 seconds to connect, no private data, the fabric's settings. */
    public static EndpointOptions of(EndpointKind kind) {
        return new EndpointOptions(kind, DEFAULT_TIMEOUT, new byte[0], Map.of(), null, 0);
    }

    /** Limits the time from connecting or accepting until the connection is up. */
    public EndpointOptions withTimeout(Duration limit) {
        if (!limit.isPositive()) {
            throw new IllegalArgumentException("the time-out must be positive, not " + limit);
        }
        return new EndpointOptions(kind, limit, privateData, settings, sharedReceives, longestInPlace);
    }

    /** Sends these bytes with the request; for a datagram endpoint, to every peer that it meets. */
    public EndpointOptions withPrivateData(byte[] data) {
        return new EndpointOptions(kind, timeout, data.clone(), settings, sharedReceives, longestInPlace);
    }

    /**
     * Overrides one of the provider's settings, such as {@code send_depth} or {@code rsocket.mem_default}. The call that
     * takes these options throws {@link IllegalArgumentException} if the name is unknown, or has no effect there.
     */
    public EndpointOptions withSetting(String name, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(name, value);
        return new EndpointOptions(kind, timeout, privateData, Map.copyOf(more), sharedReceives, longestInPlace);
    }

    /** Takes receives from a pool. The endpoint must use the pool's queue, and cannot post receives of its own. */
    public EndpointOptions withSharedReceives(SharedReceives pool) {
        return new EndpointOptions(kind, timeout, privateData, settings, pool, longestInPlace);
    }

    /**
     * Sends a {@code MESSAGE} endpoint's messages to {@link CompletionQueue#poll(MessageHandler, int)}, so that it posts no
     * receives. A longer message fails the connection with {@link Reason#MESSAGE_TOO_LONG}. Except on shared memory, each
     * endpoint holds buffers of this length: 64 KiB of them, but at least 2 and at most 32.
     *
     * @param longest the most bytes in a message, from 1 to 16 MiB
     */
    public EndpointOptions withInPlaceReceives(int longest) {
        if (longest < 1 || longest > LONGEST_IN_PLACE) {
            throw new IllegalArgumentException(
                    "a message in place has 1 to " + LONGEST_IN_PLACE + " bytes at most, not " + longest);
        }
        return new EndpointOptions(kind, timeout, privateData, settings, sharedReceives, longest);
    }

    /** See {@link #withInPlaceReceives}; 0 for an endpoint that does not receive in place. */
    public int longestInPlace() {
        return longestInPlace;
    }

    /** What the endpoint carries. */
    public EndpointKind kind() {
        return kind;
    }

    /** See {@link #withTimeout}. */
    public Duration timeout() {
        return timeout;
    }

    /** See {@link #withPrivateData}. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** See {@link #withSetting}. */
    public Map<String, String> settings() {
        return settings;
    }

    /** See {@link #withSharedReceives}. */
    public @Nullable SharedReceives sharedReceives() {
        return sharedReceives;
    }
}
