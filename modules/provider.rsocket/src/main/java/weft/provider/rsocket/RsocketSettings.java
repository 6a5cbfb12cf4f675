package weft.provider.rsocket;

import java.time.Duration;
import java.util.List;
import weft.device.Setting;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.datagram.AbstractDatagramEndpoint;

/** rsocket's settings, under librdmacm's names and read from its files. */
final class RsocketSettings {
    static final Setting<Integer> POLLING_TIME = traditional(
                    "polling_time", 10, 1_000_000, "The most microseconds that a wait spins before it sleeps.")
            .orElse(CoreSettings.POLLING_TIME)
            .fabricWide();

    static final Setting<Integer> RING = traditional(
            "mem_default", 0, 1 << 29, "Bytes in the receive ring; 0 is 128 KiB of locked memory, or else 1 MiB.");

    static final Setting<Integer> SEND_BUFFER = traditional(
            "wmem_default", 128 << 10, 1 << 27, "Bytes in the buffer for sends that the device cannot take at once.");

    static final Setting<Integer> SEND_QUEUE =
            traditional("sqsize_default", 384, 65535, "Entries in the send queue; at least 16 are used.");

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

    private RsocketSettings() {}

    private static Setting<Integer> traditional(String name, int defaultValue, int max, String help) {
        return Setting.ofInt("rsocket." + name, defaultValue, 0, max, help)
                .orFile("rdma/rsocket/" + name)
                .onlyFor(Setting.Scope.CONNECTING_ENDPOINT, Setting.Scope.LISTENER);
    }
}
