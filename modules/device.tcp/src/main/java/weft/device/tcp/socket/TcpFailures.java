package weft.device.tcp.socket;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Locale;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.internal.Addresses;

/** Turns the JDK's socket errors into faults with a remedy. */
public final class TcpFailures {
    private TcpFailures() {}

    public static DeviceException ofBind(InetSocketAddress local, IOException cause) {
        String tried = "cannot listen on " + Addresses.text(local) + ": ";
        if (mentions(cause, "too many open files")) {
            return outOfDescriptors(tried, cause);
        }
        if (!Addresses.isLocal(local.getAddress()) || !(cause instanceof BindException) || mentions(cause, "assign")) {
            return new DeviceException(
                    Fault.BAD_ADDRESS, tried + cause.getMessage() + "; choose an address of this host", cause);
        }
        if (mentions(cause, "denied") || mentions(cause, "not permitted")) {
            return new DeviceException(Fault.DENIED, tried + "permission denied; choose a port above 1023", cause);
        }
        return new DeviceException(
                Fault.ADDRESS_IN_USE, tried + "the port is in use; choose another, or 0 for a free one", cause);
    }

    public static DeviceException ofConnect(InetSocketAddress remote, IOException cause) {
        String tried = "cannot connect to " + Addresses.text(remote) + " over tcp: ";
        if (cause instanceof DeviceException refusal) {
            return refusal;
        }
        if (mentions(cause, "too many open files")) {
            return outOfDescriptors(tried, cause);
        }
        if (cause instanceof ConnectException && !mentions(cause, "timed out") && !mentions(cause, "unreachable")) {
            return new DeviceException(
                    Fault.NO_LISTENER, tried + "nobody listens there; check the address and start the server", cause);
        }
        if (cause instanceof ProtocolException) {
            return new DeviceException(Fault.PROTOCOL, tried + cause.getMessage(), cause);
        }
        return new DeviceException(
                Fault.UNREACHABLE, tried + cause.getMessage() + "; check the peer and the network", cause);
    }

    static DeviceException outOfDescriptors(String tried, IOException cause) {
        return new DeviceException(
                Fault.NO_RESOURCES, tried + cause.getMessage() + "; raise the limit with ulimit -n", cause);
    }

    private static boolean mentions(IOException cause, String words) {
        return String.valueOf(cause.getMessage()).toLowerCase(Locale.ROOT).contains(words);
    }
}
