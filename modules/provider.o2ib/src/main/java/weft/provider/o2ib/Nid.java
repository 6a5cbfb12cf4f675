package weft.provider.o2ib;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import weft.fabric.EndpointKind;

/** LNet's network identifiers: a network's type, its number and an IPv4 address, in one {@code long}. */
final class Nid {
    static final long ANY = -1;
    static final long LOOPBACK = 9L << 48;
    /** The port of every Lustre node. */
    static final int STANDARD_PORT = 987;

    // A node on another port takes that for its network number. These two ports never are one, so endpoints can have
    // their numbers: a request has no other room for the kind of endpoint.
    static final int MESSAGE_NETWORK = 987;
    static final int STREAM_NETWORK = 988;

    private static final long O2IB = 5;

    private Nid() {}

    /** An IPv6 address is folded into 32 bits, which serves endpoints because they only echo it. */
    static long of(int network, InetAddress address) {
        int folded = 0;
        for (ByteBuffer bytes = ByteBuffer.wrap(address.getAddress()); bytes.hasRemaining(); ) {
            folded ^= bytes.getInt();
        }
        return O2IB << 48 | (long) network << 32 | Integer.toUnsignedLong(folded);
    }

    /** The NID of the node that listens there. */
    static long ofNode(InetSocketAddress address, int standardNetwork) {
        return of(address.getPort() == STANDARD_PORT ? standardNetwork : address.getPort(), address.getAddress());
    }

    /** Where the node with this NID listens. */
    static InetSocketAddress nodeAddress(long nid, int standardNetwork) {
        int network = network(nid);
        return new InetSocketAddress(
                InetAddress.ofLiteral(host(nid)), network == standardNetwork ? STANDARD_PORT : network);
    }

    static int networkFor(EndpointKind kind) {
        return kind == EndpointKind.STREAM ? STREAM_NETWORK : MESSAGE_NETWORK;
    }

    static boolean isO2ib(long nid) {
        return nid >>> 48 == O2IB;
    }

    static int network(long nid) {
        return (int) (nid >>> 32) & 0xffff;
    }

    /** As Lustre writes it, such as {@code 10.0.0.1@o2ib3}. */
    static String text(long nid) {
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
