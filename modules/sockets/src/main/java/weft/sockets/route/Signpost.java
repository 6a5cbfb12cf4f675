package weft.sockets.route;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;

/**
 * Says that a listener on this host is a Weft socket, before either end has loaded a fabric: a datagram socket in the
 * abstract namespace. The first datagram asks its owner to listen on Weft. Anyone can put one up, so it proves nothing.
 */
final class Signpost {
    private static @Nullable EpollThread watcher;

    private final int socket;
    private boolean standing = true;

    private Signpost(int socket) {
        this.socket = socket;
    }

    /**
     * Returns null if the name is taken.
     *
     * @param onCall runs at the first call, and must not block; null if the listener is on Weft already
     */
    static @Nullable Signpost putUp(InetSocketAddress listener, @Nullable Runnable onCall) throws SystemCallException {
        int socket = UnixSockets.open(UnixSockets.Type.DATAGRAM);
        Signpost made = null;
        try {
            if (UnixSockets.bind(socket, name(listener.getAddress(), listener.getPort()))) {
                Signpost sign = new Signpost(socket);
                if (onCall == null) {
                    UnixSockets.shutDown(socket);
                } else {
                    watcher().watch(socket, Epoll.READABLE, _ -> sign.answer(onCall));
                }
                made = sign;
            }
            return made;
        } finally {
            if (made == null) {
                Linux.close(socket);
            }
        }
    }

    /** Asks the listener at an address to listen on Weft. Returns false if it has no signpost. */
    static boolean call(InetSocketAddress server) throws SystemCallException {
        int probe = UnixSockets.open(UnixSockets.Type.DATAGRAM);
        try {
            boolean stands = UnixSockets.connect(probe, name(server.getAddress(), server.getPort())) == 0
                    || UnixSockets.connect(probe, name(null, server.getPort())) == 0;
            if (stands) {
                UnixSockets.sendByte(probe, (byte) 0);
            }
            return stands;
        } finally {
            Linux.close(probe);
        }
    }

    void takeDown() {
        synchronized (Signpost.class) {
            if (standing) {
                standing = false;
                if (watcher != null) {
                    watcher.forget(socket);
                }
                Linux.close(socket);
            }
        }
    }

    private void answer(Runnable onCall) {
        synchronized (Signpost.class) {
            if (standing && watcher != null) {
                watcher.forget(socket);
                UnixSockets.shutDown(socket); // It takes no more datagrams.
            }
        }
        onCall.run();
    }

    private static synchronized EpollThread watcher() throws SystemCallException {
        if (watcher == null) {
            watcher = EpollThread.start("weft-sockets-calls");
        }
        return watcher;
    }

    private static String name(@Nullable InetAddress host, int port) {
        String where = host == null || host.isAnyLocalAddress()
                ? "any"
                : HexFormat.of().formatHex(host.getAddress());
        return "@weft/sockets/2/" + port + "-" + where;
    }
}
