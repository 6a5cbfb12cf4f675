package weft.provider.o2ib;

import java.nio.ByteOrder;
import java.time.Duration;
import weft.device.Limits;
import weft.device.Setting;
import weft.device.Settings;

/**
 * The settings of one connection, read once.
 *
 * @param version the newest version to speak, as on the wire
 * @param depth the deepest queue to offer or accept
 * @param checksums whether to send them
 * @param timeoutNanos how long an operation may take
 * @param keepaliveNanos the silence after which a NOOP is sent, or 0
 * @param network the number of the network on the standard port
 * @param order the byte order to send in
 */
record Tuning(
        int version,
        int depth,
        boolean checksums,
        long timeoutNanos,
        long keepaliveNanos,
        int network,
        ByteOrder order) {
    private static final long SHORTEST_NANOS = 1_000_000;
    private static final long NO_LIMIT_NANOS = Long.MAX_VALUE / 4;

    static final Setting<Integer> VERSION =
            Setting.ofInt("o2ib.version", 2, 1, 2, "The newest version of o2iblnd to speak.");
    static final Setting<Integer> PEER_CREDITS = Setting.ofInt(
            "o2ib.peer_credits", 16, 1, 255, "The queue depth: messages that may be on their way or unread.");
    static final Setting<Boolean> CHECKSUM = Setting.ofBoolean(
            "o2ib.checksum", false, "Whether to send checksums. Those that arrive are always checked.");
    static final Setting<Duration> TIMEOUT = Setting.ofDuration(
            "o2ib.timeout", "50s", "How long an operation waits for a peer that does not answer; 0 for ever.");
    static final Setting<Duration> KEEPALIVE =
            Setting.ofDuration("o2ib.keepalive", "100s", "The silence after which a NOOP is sent; 0 for never.");
    static final Setting<Integer> NETWORK =
            Setting.ofInt("o2ib.network", 0, 0, Nid.MESSAGE_NETWORK - 1, "The N in o2ibN, for LNet nodes on port 987.");

    static Tuning of(Settings settings, ByteOrder order) {
        long timeout = settings.get(TIMEOUT).toNanos();
        long keepalive = settings.get(KEEPALIVE).toNanos();
        return new Tuning(
                settings.get(VERSION) == 1 ? Wire.VERSION_1 : Wire.VERSION_2,
                settings.get(PEER_CREDITS),
                settings.get(CHECKSUM),
                timeout == 0 ? NO_LIMIT_NANOS : Math.max(timeout, SHORTEST_NANOS),
                keepalive == 0 ? 0 : Math.max(keepalive, SHORTEST_NANOS),
                settings.get(NETWORK),
                order);
    }

    /** The deepest queue that these settings and an adapter allow in version 2. */
    int depthOn(Limits adapter) {
        return Math.min(depth, (adapter.queueDepth() - 2) / 2);
    }

    byte[] encode(MessageType type, Terms terms) {
        return new Greeting(type, terms).encode(order, checksums);
    }
}
