package weft.sockets.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import javax.net.ServerSocketFactory;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.Router;

/** Makes server sockets that take both Weft and TCP connections. */
public final class WeftServerSocketFactory extends ServerSocketFactory {
    private final Router router;

    /** Its sockets follow this router's rules. */
    public WeftServerSocketFactory(Router router) {
        this.router = router;
    }

    @Override
    public ServerSocket createServerSocket() {
        return new WeftServerSocketImpl(router).toServerSocket();
    }

    @Override
    public ServerSocket createServerSocket(int port) throws IOException {
        return createServerSocket(port, 0);
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog) throws IOException {
        return createServerSocket(port, backlog, null);
    }

    @Override
    public ServerSocket createServerSocket(int port, int backlog, @Nullable InetAddress host) throws IOException {
        ServerSocket socket = createServerSocket();
        try {
            socket.bind(new InetSocketAddress(host, port), backlog);
            return socket;
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }
}
