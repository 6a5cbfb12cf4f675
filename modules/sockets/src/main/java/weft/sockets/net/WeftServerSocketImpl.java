package weft.sockets.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.BypassListener;
import weft.sockets.route.Router;

/** A server socket of the JDK whose connections may move to Weft. */
public class WeftServerSocketImpl extends OptionSocketImpl {
    private final Router router;
    private volatile @Nullable ServerSocket kernel;
    private @Nullable InetSocketAddress wanted;
    private volatile @Nullable BypassListener bypasses;
    private volatile Cleaner.@Nullable Cleanable release;

    /** Opens nothing yet. */
    public WeftServerSocketImpl(Router router) {
        this.router = router;
    }

    /** A server socket on this implementation, whatever the JVM's default for accepted sockets is. */
    public ServerSocket toServerSocket() {
        return new ServerSocket(this) {
            @Override
            public Socket accept() throws IOException {
                if (isClosed() || !isBound()) {
                    throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not bound yet");
                }
                Socket socket = new WeftSocketImpl(router, false).toSocket();
                implAccept(socket);
                return socket;
            }
        };
    }

    @Override
    protected void create(boolean stream) throws IOException {
        kernel = router.platform().serverSocket();
    }

    private ServerSocket listener() {
        return Objects.requireNonNull(kernel);
    }

    @Override
    protected void bind(InetAddress host, int wantedPort) {
        wanted = new InetSocketAddress(host, wantedPort);
    }

    @Override
    protected void listen(int backlog) throws IOException {
        ServerSocket socket = listener();
        socket.bind(wanted, backlog);
        address = socket.getInetAddress();
        localport = socket.getLocalPort();
        // The JDK widens the IPv4 wildcard to both families when it can.
        InetAddress host = address.isAnyLocalAddress() ? router.wildcard() : address;
        try {
            BypassListener opened = BypassListener.open(
                    router,
                    new InetSocketAddress(host, localport),
                    socket.getOption(StandardSocketOptions.SO_REUSEPORT));
            bypasses = opened;
            release = WeftSocketImpl.CLEANER.register(this, opened::close);
        } catch (BindException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    protected void accept(SocketImpl target) throws IOException {
        if (!(target instanceof WeftSocketImpl connection)) {
            throw new IOException("a Weft server socket cannot accept into "
                    + target.getClass().getName());
        }
        try {
            listener().setSoTimeout(timeoutMillis());
            Socket socket = listener().accept();
            connection.adopt(socket, Objects.requireNonNull(bypasses).adopt(socket));
        } catch (SocketException e) {
            throw SocketStreams.asInterrupt(e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    protected @Nullable FileDescriptor getFileDescriptor() {
        BypassListener current = bypasses;
        if (current != null) {
            current.exposeDescriptor();
        }
        ServerSocket socket = kernel;
        return socket == null ? null : router.platform().descriptorOf(socket);
    }

    @Override
    protected void close() throws IOException {
        try (ServerSocket _ = kernel) {
            // The kernel's listener closes first, so that it accepts nothing whose bypasses are gone.
        } finally {
            Cleaner.Cleanable ending = release;
            if (ending != null) {
                ending.clean();
            }
        }
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        listener().setOption(option, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        return listener().getOption(option);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return listener().supportedOptions();
    }
}
