package weft.sockets.route;

import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import weft.sockets.link.Route;

/** Reports sockets of kinds that Weft cannot carry, and refuses them where Weft is required. */
public final class ForeignSockets {
    private ForeignSockets() {}

    /** Call this before such a socket connects. */
    public static void checkConnect(Router router, InetSocketAddress server, String why) throws ConnectException {
        if (router.isRequired()
                && router.rules().choose(server.getAddress(), server.getPort()).device() != null) {
            throw new ConnectException("Weft is required, and cannot connect to " + Route.text(server) + ": " + why);
        }
        router.journal().note("connecting to " + Route.text(server) + " on " + Route.KERNEL + ": " + why);
    }

    /** Call this before such a socket listens. */
    public static void checkListen(Router router, InetSocketAddress address, String why) throws BindException {
        if (router.isRequired() && !router.rules().devicesFor(address.getPort()).isEmpty()) {
            throw new BindException("Weft is required, and cannot listen on " + Route.text(address) + ": " + why);
        }
        router.journal().note("listening at " + Route.text(address) + " on " + Route.KERNEL + ": " + why);
    }
}
