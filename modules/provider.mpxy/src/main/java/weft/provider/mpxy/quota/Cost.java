package weft.provider.mpxy.quota;

import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixRings;

/** The daemon's resources that an object uses. The estimates hold for the most expensive device. */
public record Cost(long clients, long objects, long bytes, long mappings, long descriptors, long heap) {
    public static final Cost NOTHING = new Cost(0, 0, 0, 0, 0, 0);

    /** A client has a descriptor for each of three channels, and for memory sent ahead of a request. */
    public static final Cost CLIENT = new Cost(1, 0, 0, 0, 4, 16_384);

    public static final Cost QUEUE = new Cost(0, 1, 0, 0, 0, 256);

    /** A listener, a caller or a connection. */
    public static final Cost SOCKET = new Cost(0, 1, 0, 0, 1, 4096);

    /** The mapping that a region's registrations share. */
    public static final Cost MAPPING = new Cost(0, 0, 0, 1, 0, 512);

    public static final Cost UNREAD_EVENT = new Cost(0, 0, 0, 0, 0, MixEvent.BYTES + 128);

    private static final long CHANNEL_BYTES = 1152 << 10;

    /** An adapter pins and translates the pages anew for each registration. */
    public static Cost registration(long size) {
        return new Cost(0, 1, size, 0, 0, 512);
    }

    /**
     * Besides the rings, shm maps a channel and verbs up to two queues; shm and tcp hold a socket. The caller gives the
     * device's heap use, which differs too much for one estimate.
     */
    public static Cost pair(int sends, int receives, long devicesHeap) {
        long heap = devicesHeap + 8192 + 192L * sends + 96L * receives;
        return new Cost(0, 1, MixRings.bytes(sends, receives) + CHANNEL_BYTES, 3, 1, heap);
    }

    Cost plus(long times, Cost other) {
        return new Cost(
                clients + times * other.clients,
                objects + times * other.objects,
                bytes + times * other.bytes,
                mappings + times * other.mappings,
                descriptors + times * other.descriptors,
                heap + times * other.heap);
    }
}
