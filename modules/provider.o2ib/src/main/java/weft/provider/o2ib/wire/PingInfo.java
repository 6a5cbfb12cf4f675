package weft.provider.o2ib.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** LNet's ping: a GET, whose reply lists a node's interfaces. */
public final class PingInfo {
    public static final int PORTAL = 0;
    public static final long MATCH_BITS = 1L << 63;

    private static final int HEADER = 16;
    private static final int ENTRY = 16;
    /** Room for more interfaces than a node has. */
    public static final int SINK_BYTES = HEADER + 128 * ENTRY;

    private static final int MAGIC = 0x70696e67;
    // The feature bits are base, status and "not a router". Without "discovery", no peer pushes its list to this node.
    private static final int FEATURES = 7;
    private static final int UP = 0x15aac0de;
    private static final int FIRST_SEQUENCE = 1;

    private PingInfo() {}

    public static byte[] reply(long nid, ByteOrder order) {
        ByteBuffer bytes = ByteBuffer.allocate(HEADER + 2 * ENTRY).order(order);
        bytes.putInt(MAGIC).putInt(FEATURES).putInt(LNetHeader.LUSTRE_PID).putInt(2);
        bytes.putLong(Nid.LOOPBACK).putInt(FIRST_SEQUENCE).putInt(0);
        return bytes.putLong(nid).putInt(UP).putInt(0).array();
    }

    /** The NIDs in a reply, which may have been cut short. */
    public static List<String> interfaces(byte[] reply, int length) throws ProtocolException {
        ByteBuffer bytes = ByteBuffer.wrap(reply);
        ByteOrder order = length < HEADER ? null : O2ibWire.orderOf(bytes, MAGIC);
        if (order == null) {
            throw O2ibMessage.violation("something else than a ping's reply");
        }
        int count = Math.min(bytes.order(order).getInt(12), (length - HEADER) / ENTRY);
        List<String> nids = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            nids.add(Nid.text(bytes.getLong(HEADER + i * ENTRY)));
        }
        return List.copyOf(nids);
    }
}
