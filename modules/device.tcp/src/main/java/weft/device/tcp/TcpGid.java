package weft.device.tcp;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import weft.device.Host;
import weft.device.QueuePairAddress;

/** A queue pair's address on this device: the GID is the IP address, mapped into IPv6, and the LID is the port. */
final class TcpGid {
    static final int PAIR_NUMBER_MASK = 0xffffff;

    private TcpGid() {}

    /** Draws a queue pair number other than 0, 1 and all ones, which InfiniBand reserves and protocols may test for. */
    static int randomPairNumber(Host host) {
        return 2 + Math.floorMod(host.randomLong(), PAIR_NUMBER_MASK - 2);
    }

    /** A GID has no room for a scope, so a link-local peer is taken to be on the link of {@code local}. */
    static InetSocketAddress socket(QueuePairAddress address, InetAddress local) {
        byte[] bytes = ByteBuffer.allocate(16)
                .putLong(address.gidHigh())
                .putLong(address.gidLow())
                .array();
        try {
            InetAddress ip = InetAddress.getByAddress(bytes);
            if (ip instanceof Inet6Address && ip.isLinkLocalAddress() && local instanceof Inet6Address own) {
                ip = Inet6Address.getByAddress(null, bytes, own.getScopeId());
            }
            return new InetSocketAddress(ip, address.lid() & 0xffff);
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are always an address", e);
        }
    }
}
