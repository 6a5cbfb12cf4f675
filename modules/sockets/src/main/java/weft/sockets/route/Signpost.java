package weft.sockets.route;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Says that a listener on this host is a Weft socket: a name in the abstract namespace, which a connector looks up in
 * microseconds, where a refused attempt would take hundreds. It is a hint that anyone can put up, and proves nothing.
 */
final class Signpost {
    private final AtomicInteger socket;

    private Signpost(int socket) {
        this.socket = new AtomicInteger(socket);
    }

    /** If the name is taken already, that serves as well. */
    static Signpost putUp(InetSocketAddress listener) throws SystemCallException {
        int socket = UnixSockets.open(UnixSockets.Type.DATAGRAM);
        try {
            UnixSockets.bind(socket, name(listener.getAddress(), listener.getPort()));
            UnixSockets.shutDown(socket); // It takes no datagrams.
            return new Signpost(socket);
        } catch (SystemCallException e) {
            Linux.close(socket);
            throw e;
        }
    }

    static boolean standsAt(InetSocketAddress server) {
        if (!Linux.isSupported()) {
            return false;
        }
        int probe = -1;
        try {
            probe = UnixSockets.open(UnixSockets.Type.DATAGRAM);
            return UnixSockets.connect(probe, name(server.getAddress(), server.getPort())) == 0
                    || UnixSockets.connect(probe, name(null, server.getPort())) == 0;
        } catch (SystemCallException | IllegalCallerException leftToTheAttempt) {
            return true;
        } finally {
            Linux.close(probe);
        }
    }

    void takeDown() {
        Linux.close(socket.getAndSet(-1));
    }

    private static String name(@Nullable InetAddress host, int port) {
        String where = host == null || host.isAnyLocalAddress()
                ? "any"
                : HexFormat.of().formatHex(host.getAddress());
        return "@weft/sockets/" + port + "-" + where;
    }
}
