package weft.device.internal;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.QueuePairAddress;

/** Checks and formats IP addresses for devices. */
public final class Addresses {
    private static final long IPV4_MAPPED = 0xffffL << 32;

    private Addresses() {}

    /** Whether an address is the wildcard or belongs to this host. */
    public static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress()
                    || address.isAnyLocalAddress()
                    || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException _) {
            return false;
        }
    }

    /** Throws unless the address {@linkplain #isLocal is local}. */
    public static void requireLocal(InetAddress address) throws DeviceException {
        if (!isLocal(address)) {
            throw new DeviceException(
                    Fault.BAD_ADDRESS,
                    "cannot use " + address.getHostAddress() + ": it is not an address of this host");
        }
    }

    /** Formats an address for messages, as in {@code 10.0.0.1:7471}, without a name lookup. */
    public static String text(InetSocketAddress address) {
        String host = address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /** The address of a queue pair whose GID is an IP address, mapped into IPv6. */
    public static QueuePairAddress ofPair(InetAddress ip, int lid, int number) {
        ByteBuffer bytes = ByteBuffer.wrap(ip.getAddress());
        return ip instanceof Inet4Address
                ? new QueuePairAddress(0, IPV4_MAPPED | Integer.toUnsignedLong(bytes.getInt()), lid, number)
                : new QueuePairAddress(bytes.getLong(), bytes.getLong(), lid, number);
    }
}
