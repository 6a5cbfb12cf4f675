package weft.sockets;

import java.net.InetAddress;
import java.nio.channels.spi.SelectorProvider;
import java.util.Map;
import java.util.function.Consumer;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import weft.sockets.link.MovePolicy;
import weft.sockets.net.WeftServerSocketFactory;
import weft.sockets.net.WeftSocketFactory;
import weft.sockets.nio.WeftSelectorProvider;
import weft.sockets.route.Router;

/** One set of socket factories: the JDK's, or Weft's with some settings. */
record Network(
        SelectorProvider channels, SocketFactory sockets, ServerSocketFactory servers, String device, Router router) {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    /** Every call counts as busy, a full ring is left almost at once, and nothing is left for being idle. */
    static final MovePolicy EAGER = new MovePolicy(1, 1L << 36, 0, 100_000, 1L << 35, 200_000);

    static final Network JDK = new Network(
            SelectorProvider.provider(), SocketFactory.getDefault(), ServerSocketFactory.getDefault(), null, null);

    /** On Weft from the first byte. */
    static final Network WEFT = of(router(Map.of(), EAGER, true, System.err::println), "shm");

    /** Begins on TCP, and moves at some point of a scenario. */
    static final Network MOVING = of(router(Map.of(), EAGER, false, System.err::println), null);

    /** The agent's defaults, with which a short connection never moves. */
    static final Network QUIET = of(router(Map.of(), MovePolicy.DEFAULT, false, System.err::println), "kernel");

    static Router router(Map<String, String> settings, MovePolicy policy, boolean startsOnWeft, Consumer<String> log) {
        return new Router(SelectorProvider::provider, settings, policy, startsOnWeft, log);
    }

    static Network of(Router router, String device) {
        return new Network(
                new WeftSelectorProvider(router),
                new WeftSocketFactory(router),
                new WeftServerSocketFactory(router),
                device,
                router);
    }
}
