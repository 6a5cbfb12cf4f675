package weft.provider.o2ib.wire;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import weft.fabric.EndpointKind;

/** LNet's network identifiers: a network's type, its number and an IPv4 address, in one {@code long}. */
public final class Nid {
    public static final long ANY = -1;
    static final long LOOPBACK = 9L << 48;
    /** The port of every Lustre node. */
    public static final int STANDARD_PORT = 987;

    // A node on another port uses the port as its network number. No node uses these two numbers, so they mark the kind
    // of endpoint, for which a CONNREQ has no other field.
    public static final int MESSAGE_NETWORK = 987;
    public static final int STREAM_NETWORK = 988;

    private static final long O2IB = 5;

    private Nid() {}

    /** Returns a NID. An IPv6 address is folded into 32 bits, which suffices because endpoints only echo it. */
    public static long of(int network, InetAddress address) {
        int folded = 0;
        for (ByteBuffer bytes = ByteBuffer.wrap(address.getAddress()); bytes.hasRemaining(); ) {
            folded ^= bytes.getInt();
        }
        return O2IB << 48 | (long) network << 32 | Integer.toUnsignedLong(folded);
    }

    /** The NID of the node that listens at an address. */
    public static long ofNode(InetSocketAddress address, int standardNetwork) {
        return of(address.getPort() == STANDARD_PORT ? standardNetwork : address.getPort(), address.getAddress());
    }

    /** Where the node with this NID listens. */
    public static InetSocketAddress nodeAddress(long nid, int standardNetwork) {
        int network = network(nid);
        return new InetSocketAddress(
                InetAddress.ofLiteral(host(nid)), network == standardNetwork ? STANDARD_PORT : network);
    }

    public static int networkFor(EndpointKind kind) {
        return kind == EndpointKind.STREAM ? STREAM_NETWORK : MESSAGE_NETWORK;
    }

    public static boolean isO2ib(long nid) {
        return nid >>> 48 == O2IB;
    }

    public static int network(long nid) {
        return (int) (nid >>> 32) & 0xffff;
    }

    /** Formats a NID as Lustre does, such as {@code 10.0.0.1@o2ib3}. */
    public static String text(long nid) {
        if (nid == LOOPBACK) {
            return "0@lo";
        }
        if (!isO2ib(nid)) {
            return "0x" + Long.toHexString(nid);
        }
        return host(nid) + "@o2ib" + (network(nid) == 0 ? "" : network(nid));
    }

    private static String host(long nid) {
        return (nid >>> 24 & 0xff) + "." + (nid >>> 16 & 0xff) + "." + (nid >>> 8 & 0xff) + "." + (nid & 0xff);
    }
}
