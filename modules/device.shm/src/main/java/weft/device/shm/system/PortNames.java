package weft.device.shm.system;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Gives IP addresses and ports their socket names. As with TCP, the wildcard conflicts with every specific address on
 * its port. Names cannot be listed, so each listener also holds a marker under a name that the other kind can look for.
 */
public final class PortNames {
    /** How many specific addresses can share a port. */
    private static final int MARKERS = 16;

    private PortNames() {}

    public static String name(InetAddress host, int port) {
        return host.isAnyLocalAddress()
                ? wildcard(port)
                : port + "-" + HexFormat.of().formatHex(host.getAddress());
    }

    public static String wildcard(int port) {
        return port + "-any";
    }

    /**
     * Binds a marker, and only then looks for conflicting markers, so that of two rivals at least one sees the other.
     */
    public static SocketNames.@Nullable Bound claim(SocketNames names, InetAddress host, int port)
            throws SystemCallException {
        List<String> wild = List.of(port + "-held-any");
        List<String> specific = new ArrayList<>();
        for (int i = 0; i < MARKERS; i++) {
            specific.add(port + "-held-" + i);
        }
        for (String name : host.isAnyLocalAddress() ? wild : specific) {
            SocketNames.Bound marker = names.bind(UnixSockets.Type.DATAGRAM, name);
            if (marker != null) {
                boolean conflict = true;
                try {
                    conflict = names.anyExists(host.isAnyLocalAddress() ? specific : wild);
                    return conflict ? null : marker;
                } finally {
                    if (conflict) {
                        marker.close();
                    }
                }
            }
        }
        return null;
    }
}
