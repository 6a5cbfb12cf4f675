package weft.sockets.agent;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import weft.sockets.net.WeftServerSocketImpl;
import weft.sockets.net.WeftSocketImpl;
import weft.sockets.route.Router;

/** Puts Weft behind {@code new Socket()}. Linking this class loads {@code SocketImpl}, so it follows the patches. */
final class DefaultSockets {
    private static final String PLATFORM_SOCKET = "sun.net.PlatformSocketImpl";

    private DefaultSockets() {}

    /** The JDK puts its own handling of proxies in front of these, and the factories stay free for the program. */
    static void setSource(Router router, JdkPlatform platform, InternalsLoader loader)
            throws ReflectiveOperationException {
        var client = loader.extend(WeftSocketImpl.class, PLATFORM_SOCKET, false);
        var server = loader.extend(WeftServerSocketImpl.class, PLATFORM_SOCKET, false);
        platform.setSocketSource(
                listens -> listens ? JdkPlatform.make(server, router) : JdkPlatform.make(client, router, false));
    }

    /** For a JVM in which an earlier agent has used sockets. */
    @SuppressWarnings("deprecation")
    static void setFactories(Router router) throws IOException {
        Socket.setSocketImplFactory(() -> new WeftSocketImpl(router, !isForExplicitProxy()));
        ServerSocket.setSocketFactory(() -> new WeftServerSocketImpl(router));
    }

    /** Only {@code new Socket(Proxy.NO_PROXY)} calls the factory straight from a constructor. */
    private static boolean isForExplicitProxy() {
        return StackWalker.getInstance()
                .walk(frames -> frames.skip(2).findFirst())
                .filter(caller -> caller.getMethodName().equals("<init>"))
                .isPresent();
    }
}
