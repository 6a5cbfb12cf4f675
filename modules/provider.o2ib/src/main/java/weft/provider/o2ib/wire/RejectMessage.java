package weft.provider.o2ib.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The private data with which a listener rejects a CONNREQ.
 *
 * @param version the version that the listener answers in
 * @param stamp its incarnation, or 0 if it did not say
 * @param depth its largest queue depth, or 0
 * @param fragments its most fragments, or 0
 */
public record RejectMessage(int version, Cause cause, long stamp, int depth, int fragments) {
    private static final int SHORTEST = 7;
    private static final int BYTES = 24;

    /** The reasons, with their codes and what they mean to a connector that gives up. */
    public enum Cause {
        CONN_RACE(1, "the peer was connecting to this side at the same time"),
        NO_RESOURCES(2, "the peer rejected the request, or has no room for it"),
        FATAL(3, "the peer refused the request; check that it listens for this kind of endpoint, or as this NID"),
        UNCOMPAT(4, "the peer speaks no version of o2iblnd that this side does"),
        STALE(5, "the peer has restarted"),
        RDMA_FRAGS(6, "the peer takes no number of fragments that this side can offer"),
        QUEUE_SIZE(7, "the peer takes no queue depth that this side can offer"),
        EARLY(9, "the peer is still starting; try again");

        final int code;
        public final String clause;

        Cause(int code, String clause) {
            this.code = code;
            this.clause = clause;
        }
    }

    /** Reads private data, which may be padded. Returns null unless its magic, version and reason are known. */
    public static @Nullable RejectMessage decode(byte[] data) {
        ByteBuffer bytes = ByteBuffer.wrap(data);
        ByteOrder order = data.length < SHORTEST ? null : O2ibWire.orderOf(bytes, O2ibWire.MAGIC);
        int version = order == null ? 0 : bytes.order(order).getShort(4);
        if (version != O2ibWire.VERSION_1 && version != O2ibWire.VERSION_2) {
            return null;
        }
        for (Cause why : Cause.values()) {
            if (why.code != data[6]) {
                continue;
            }
            if (version == O2ibWire.VERSION_1 || data.length < BYTES) {
                return new RejectMessage(version, why, 0, 0, 0);
            }
            int depth = Short.toUnsignedInt(bytes.getShort(16));
            return new RejectMessage(version, why, bytes.getLong(8), depth, Short.toUnsignedInt(bytes.getShort(18)));
        }
        return null;
    }

    public byte[] encode(ByteOrder order) {
        return ByteBuffer.allocate(BYTES)
                .order(order)
                .putInt(O2ibWire.MAGIC)
                .putShort((short) version)
                .put((byte) cause.code)
                .put((byte) 0)
                .putLong(stamp)
                .putShort((short) depth)
                .putShort((short) fragments)
                .putInt(O2ibWire.LARGEST_MESSAGE)
                .array();
    }
}
