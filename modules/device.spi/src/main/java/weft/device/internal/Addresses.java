package weft.device.internal;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import weft.device.DeviceException;
import weft.device.Fault;

/** Checks and formats IP addresses for devices. */
public final class Addresses {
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
}
