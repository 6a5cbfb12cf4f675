package weft.provider.o2ib;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** LNet's ping: a GET, whose reply lists a node's interfaces. */
final class Ping {
    static final int PORTAL = 0;
    static final long MATCH_BITS = 1L << 63;

    private static final int HEADER = 16;
    private static final int ENTRY = 16;
    /** Room for more interfaces than a node has. */
    static final int SINK_BYTES = HEADER + 128 * ENTRY;

    private static final int MAGIC = 0x70696e67;
    // Base, status and "not a router". Without "discovery" no peer pushes its own list to this node.
    private static final int FEATURES = 7;
    private static final int UP = 0x15aac0de;
    private static final int FIRST_SEQUENCE = 1;

    private Ping() {}

    static byte[] reply(long nid, ByteOrder order) {
        ByteBuffer bytes = ByteBuffer.allocate(HEADER + 2 * ENTRY).order(order);
        bytes.putInt(MAGIC).putInt(FEATURES).putInt(Envelope.LUSTRE_PID).putInt(2);
        bytes.putLong(Nid.LOOPBACK).putInt(FIRST_SEQUENCE).putInt(0);
        return bytes.putLong(nid).putInt(UP).putInt(0).array();
    }

    /** The NIDs in a reply, which may have been cut short. */
    static List<String> interfaces(byte[] reply, int length) throws ProtocolException {
        ByteBuffer bytes = ByteBuffer.wrap(reply);
        ByteOrder order = length < HEADER ? null : Wire.orderOf(bytes, MAGIC);
        if (order == null) {
            throw Message.bad("something else than a ping's reply");
        }
        int count = Math.min(bytes.order(order).getInt(12), (length - HEADER) / ENTRY);
        List<String> nids = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            nids.add(Nid.text(bytes.getLong(HEADER + i * ENTRY)));
        }
        return List.copyOf(nids);
    }
}
