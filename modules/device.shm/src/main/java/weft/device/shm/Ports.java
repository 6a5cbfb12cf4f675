package weft.device.shm;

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
final class Ports {
    /** How many specific addresses can share a port. */
    private static final int MARKERS = 16;

    private Ports() {}

    static String name(InetAddress host, int port) {
        return host.isAnyLocalAddress()
                ? wildcard(port)
                : port + "-" + HexFormat.of().formatHex(host.getAddress());
    }

    static String wildcard(int port) {
        return port + "-any";
    }

    /**
     * Binds a marker, and only then looks for conflicting markers, so that of two rivals at least one sees the other.
     */
    static Names.@Nullable Bound claim(Names names, InetAddress host, int port) throws SystemCallException {
        List<String> wild = List.of(port + "-held-any");
        List<String> specific = new ArrayList<>();
        for (int i = 0; i < MARKERS; i++) {
            specific.add(port + "-held-" + i);
        }
        for (String name : host.isAnyLocalAddress() ? wild : specific) {
            Names.Bound marker = names.bind(UnixSockets.Type.DATAGRAM, name);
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
