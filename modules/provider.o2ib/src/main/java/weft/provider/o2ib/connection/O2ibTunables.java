package weft.provider.o2ib.connection;

import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import weft.device.Adapter;
import weft.device.Setting;
import weft.device.Settings;
import weft.provider.o2ib.wire.ConnectMessage;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.support.common.CoreSettings;

/**
 * The settings of one connection, read once.
 *
 * @param version the newest version to speak, as on the wire
 * @param depth the deepest queue to offer or accept
 * @param standardDepth the depth to offer first on the standard port, where the peer is likely to be Lustre, and the
 *     deepest queue when locked memory is scarce
 * @param checksums whether to send them
 * @param timeoutNanos how long an operation may take
 * @param keepaliveNanos the silence after which a NOOP is sent, or 0
 * @param network the number of the network on the standard port
 * @param order the byte order to send in
 */
public record O2ibTunables(
        int version,
        int depth,
        int standardDepth,
        boolean checksums,
        long timeoutNanos,
        long keepaliveNanos,
        int network,
        ByteOrder order) {
    // Lustre rejects a deeper offer than its own setting, and logs an error.
    private static final int LUSTRES_DEFAULT_DEPTH = 8;
    private static final long SHORTEST_NANOS = 1_000_000;
    private static final long NO_LIMIT_NANOS = Long.MAX_VALUE / 4;

    private static final Setting<Integer> VERSION =
            Setting.ofInt("o2ib.version", 2, 1, 2, "The newest version of o2iblnd to speak.");
    private static final Setting<Integer> PEER_CREDITS = Setting.ofInt(
            "o2ib.peer_credits", 16, 1, 255, "The queue depth: messages that may be on their way or unread.");
    private static final Setting<Boolean> CHECKSUM = Setting.ofBoolean(
            "o2ib.checksum", false, "Whether to send checksums. Those that arrive are always checked.");
    private static final Setting<Duration> TIMEOUT = Setting.ofDuration(
            "o2ib.timeout", "50s", "How long an operation waits for a peer that does not answer; 0 for ever.");
    private static final Setting<Duration> KEEPALIVE =
            Setting.ofDuration("o2ib.keepalive", "100s", "The silence after which a NOOP is sent; 0 for never.");
    private static final Setting<Integer> NETWORK =
            Setting.ofInt("o2ib.network", 0, 0, Nid.MESSAGE_NETWORK - 1, "The N in o2ibN, for LNet nodes on port 987.");

    public static final List<Setting<?>> SETTINGS =
            CoreSettings.with(CoreSettings.POLLING_TIME, VERSION, PEER_CREDITS, CHECKSUM, TIMEOUT, KEEPALIVE, NETWORK);

    public static O2ibTunables of(Settings settings, ByteOrder order) {
        long timeout = settings.get(TIMEOUT).toNanos();
        long keepalive = settings.get(KEEPALIVE).toNanos();
        Settings.Value<Integer> credits = settings.describe(PEER_CREDITS);
        return new O2ibTunables(
                settings.get(VERSION) == 1 ? O2ibWire.VERSION_1 : O2ibWire.VERSION_2,
                credits.value(),
                credits.origin().equals("default") ? LUSTRES_DEFAULT_DEPTH : credits.value(),
                settings.get(CHECKSUM),
                timeout == 0 ? NO_LIMIT_NANOS : Math.max(timeout, SHORTEST_NANOS),
                keepalive == 0 ? 0 : Math.max(keepalive, SHORTEST_NANOS),
                settings.get(NETWORK),
                order);
    }

    /** The deepest queue that these settings and an adapter allow in version 2. */
    public int depthOn(Adapter adapter) {
        return Math.min(
                adapter.isMemoryScarce() ? standardDepth : depth,
                (adapter.limits().queueDepth() - 2) / 2);
    }

    public byte[] encode(MessageType type, ConnectionParams params) {
        return new ConnectMessage(type, params).encode(order, checksums);
    }
}
