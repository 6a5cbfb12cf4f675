package weft.provider.o2ib;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A listener's refusal.
 *
 * @param version the version that the listener answers in
 * @param why its reason
 * @param stamp its incarnation, or 0 if it did not say
 * @param depth its largest queue depth, or 0
 * @param fragments its most fragments, or 0
 */
record Rejection(int version, Why why, long stamp, int depth, int fragments) {
    private static final int SHORTEST = 7;
    private static final int BYTES = 24;

    /** The reasons, with their codes and what they mean to a connector that gives up. */
    enum Why {
        CONN_RACE(1, "the peer was connecting to this side at the same time"),
        NO_RESOURCES(2, "the peer rejected the request, or has no room for it"),
        FATAL(3, "the peer refused the request; check that it listens for this kind of endpoint, or as this NID"),
        UNCOMPAT(4, "the peer speaks no version of o2iblnd that this side does"),
        STALE(5, "the peer has restarted"),
        RDMA_FRAGS(6, "the peer takes no number of fragments that this side can offer"),
        QUEUE_SIZE(7, "the peer takes no queue depth that this side can offer"),
        EARLY(9, "the peer is still starting; try again");

        final int code;
        final String clause;

        Why(int code, String clause) {
            this.code = code;
            this.clause = clause;
        }
    }

    /** Reads private data, which may be padded. Returns null unless its magic, version and reason are known. */
    static @Nullable Rejection decode(byte[] data) {
        ByteBuffer bytes = ByteBuffer.wrap(data);
        ByteOrder order = data.length < SHORTEST ? null : Wire.orderOf(bytes, Wire.MAGIC);
        int version = order == null ? 0 : bytes.order(order).getShort(4);
        if (version != Wire.VERSION_1 && version != Wire.VERSION_2) {
            return null;
        }
        for (Why why : Why.values()) {
            if (why.code != data[6]) {
                continue;
            }
            if (version == Wire.VERSION_1 || data.length < BYTES) {
                return new Rejection(version, why, 0, 0, 0);
            }
            int depth = Short.toUnsignedInt(bytes.getShort(16));
            return new Rejection(version, why, bytes.getLong(8), depth, Short.toUnsignedInt(bytes.getShort(18)));
        }
        return null;
    }

    byte[] encode(ByteOrder order) {
        return ByteBuffer.allocate(BYTES)
                .order(order)
                .putInt(Wire.MAGIC)
                .putShort((short) version)
                .put((byte) why.code)
                .put((byte) 0)
                .putLong(stamp)
                .putShort((short) depth)
                .putShort((short) fragments)
                .putInt(Wire.LARGEST_MESSAGE)
                .array();
    }
}
