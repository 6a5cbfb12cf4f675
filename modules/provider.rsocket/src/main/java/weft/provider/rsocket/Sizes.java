package weft.provider.rsocket;

import weft.device.Limits;
import weft.device.Settings;

/**
 * One connection's sizes: the settings, fitted to its adapter.
 *
 * @param ring bytes in the receive ring, an even number
 * @param sendBuffer bytes for staged sends
 * @param sendQueue entries in the send queue, the control slots among them
 * @param credits the sequence credits that the peer gets
 * @param receives how many receives are posted: more than the credits, as control messages use them too
 * @param inline the inline size to ask for
 * @param iomap entries in the table of the peer's mappings
 */
record Sizes(int ring, int sendBuffer, int sendQueue, int credits, int receives, int inline, int iomap) {
    private static final int LOCKED_RING = 128 << 10;
    private static final int UNLOCKED_RING = 1 << 20;
    private static final int ADAPTER_CREDITS = 384;

    /** Software only counts receives, and renewing credits delays a reply. So it should be rarer than the 99th percentile. */
    private static final int SOFTWARE_CREDITS = 4096;

    private static final int SMALLEST_SEND_BUFFER = 4096;
    private static final int SHORTEST_QUEUE = 16;
    private static final int LONGEST_QUEUE = 65534;
    private static final int SPARE_RECEIVES = 8;

    static Sizes of(Settings settings, Limits limits) {
        int ring = settings.get(RsocketSettings.RING);
        if (ring == 0) {
            ring = limits.anyMemory() ? UNLOCKED_RING : LOCKED_RING;
        }
        int wanted = settings.get(RsocketSettings.RECEIVE_QUEUE);
        int credits = queue(wanted != 0 ? wanted : limits.anyMemory() ? SOFTWARE_CREDITS : ADAPTER_CREDITS, limits);
        return new Sizes(
                Math.max(2, ring & ~1),
                Math.max(SMALLEST_SEND_BUFFER, settings.get(RsocketSettings.SEND_BUFFER)),
                queue(settings.get(RsocketSettings.SEND_QUEUE), limits),
                credits,
                Math.min(credits + SPARE_RECEIVES, limits.queueDepth()),
                Math.min(Math.max(settings.get(RsocketSettings.INLINE), Integer.BYTES), limits.inline()),
                ConnectionData.expressibleIomapSize(settings.get(RsocketSettings.IOMAP)));
    }

    private static int queue(int wanted, Limits limits) {
        return Math.min(Math.clamp(wanted, SHORTEST_QUEUE, LONGEST_QUEUE), limits.queueDepth());
    }
}
