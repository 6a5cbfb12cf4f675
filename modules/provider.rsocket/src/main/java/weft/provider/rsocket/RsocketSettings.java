package weft.provider.rsocket;

import java.time.Duration;
import java.util.List;
import weft.device.Limits;
import weft.device.Setting;
import weft.device.Settings;
import weft.provider.rsocket.stream.StreamSizes;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.datagram.AbstractDatagramEndpoint;

/** rsocket's settings, under librdmacm's names and read from its files. */
final class RsocketSettings {
    static final Setting<Integer> POLLING_TIME = traditional(
                    "polling_time", 250, 1_000_000, "The most microseconds that a wait spins before it sleeps.")
            .orElse(CoreSettings.POLLING_TIME)
            .fabricWide();

    static final Setting<Integer> RING = traditional(
            "mem_default", 0, 1 << 29, "Bytes in the receive ring; 0 is 128 KiB of locked memory, or else 1 MiB.");

    static final Setting<Integer> SEND_BUFFER = traditional(
            "wmem_default",
            0,
            1 << 27,
            "Bytes in the buffer for sends that the device cannot take at once; 0 is 128 KiB.");

    static final Setting<Integer> SEND_QUEUE =
            traditional("sqsize_default", 0, 65535, "Entries in the send queue, at least 16; 0 is 384.");

    static final Setting<Integer> RECEIVE_QUEUE = traditional(
            "rqsize_default",
            0,
            65535,
            "Writes that the peer may have unread, at least 16; 0 is 384 on verbs, or else 4,096.");

    static final Setting<Integer> INLINE =
            traditional("inline_default", 64, 65535, "Bytes to ask the device to take inline.");

    static final Setting<Integer> IOMAP =
            traditional("iomap_size", 0, 32512, "How many of the peer's mapped buffers this side can write to.");

    static final Setting<Duration> KEEPALIVE = Setting.ofDuration(
                    "rsocket.keepalive",
                    "0",
                    "How often to probe the peer, to notice a dead host on hardware; 0 is never.")
            .onlyFor(Setting.Scope.CONNECTING_ENDPOINT, Setting.Scope.LISTENER);

    static final List<Setting<?>> ALL = CoreSettings.with(
            POLLING_TIME,
            AbstractDatagramEndpoint.MAX_PEERS,
            RING,
            SEND_BUFFER,
            SEND_QUEUE,
            RECEIVE_QUEUE,
            INLINE,
            IOMAP,
            KEEPALIVE);

    private static final Defaults ADAPTER = new Defaults(128 << 10, 128 << 10, 384, 384);

    /** With its queues, a connection then locks 124 KiB on a ConnectX, and 64 connections fit in the usual 8 MiB. */
    private static final Defaults SCARCE_MEMORY = new Defaults(64 << 10, 24 << 10, 64, 55);

    /**
     * Receives cost a software device nothing, and a credit update delays a reply, so updates should be rarer than one
     * message in a hundred.
     */
    private static final Defaults SOFTWARE = new Defaults(1 << 20, 128 << 10, 384, 4096);

    private static final int SMALLEST_SEND_BUFFER = 4096;
    private static final int SHORTEST_QUEUE = 16;
    private static final int LONGEST_QUEUE = 65534;
    private static final int SPARE_RECEIVES = 8;

    private record Defaults(int ring, int sendBuffer, int sendQueue, int credits) {}

    private RsocketSettings() {}

    /** A frame ring has a fixed size and no mapped writes, so it serves only a side that asks for neither. */
    static boolean allowsFrames(Settings settings) {
        return settings.get(RING) == 0 && settings.get(IOMAP) == 0;
    }

    /** Fits the settings to an adapter. */
    static StreamSizes sizes(Settings settings, Limits limits, boolean memoryScarce) {
        Defaults defaults = limits.anyMemory() ? SOFTWARE : memoryScarce ? SCARCE_MEMORY : ADAPTER;
        int credits = queue(or(settings.get(RECEIVE_QUEUE), defaults.credits()), limits);
        return new StreamSizes(
                Math.max(2, or(settings.get(RING), defaults.ring()) & ~1),
                Math.max(SMALLEST_SEND_BUFFER, or(settings.get(SEND_BUFFER), defaults.sendBuffer())),
                queue(or(settings.get(SEND_QUEUE), defaults.sendQueue()), limits),
                credits,
                Math.min(credits + SPARE_RECEIVES, limits.queueDepth()),
                Math.min(Math.max(settings.get(INLINE), Integer.BYTES), limits.inline()),
                ConnectionData.expressibleIomapSize(settings.get(IOMAP)));
    }

    private static int or(int setting, int otherwise) {
        return setting != 0 ? setting : otherwise;
    }

    private static int queue(int wanted, Limits limits) {
        return Math.min(Math.clamp(wanted, SHORTEST_QUEUE, LONGEST_QUEUE), limits.queueDepth());
    }

    private static Setting<Integer> traditional(String name, int defaultValue, int max, String help) {
        return Setting.ofInt("rsocket." + name, defaultValue, 0, max, help)
                .orFile("rdma/rsocket/" + name)
                .onlyFor(Setting.Scope.CONNECTING_ENDPOINT, Setting.Scope.LISTENER);
    }
}
