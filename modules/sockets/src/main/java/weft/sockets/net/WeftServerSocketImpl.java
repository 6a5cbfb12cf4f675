package weft.sockets.net;

import java.io.IOException;
import java.io.UncheckedIOException;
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
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;
import weft.sockets.route.Doorway;
import weft.sockets.route.Options;
import weft.sockets.route.Router;

/** A server socket that takes connections from the kernel and from Weft on one port. */
public final class WeftServerSocketImpl extends OptionSocketImpl {
    private static final Cleaner CLEANER = Cleaner.create();

    private final Router router;
    private final Options options;
    private @Nullable ServerSocket kernel;
    private @Nullable InetSocketAddress wanted;
    private volatile @Nullable Listening listening;
    private volatile Cleaner.@Nullable Cleanable release;

    private record Listening(
            ServerSocket kernel, Doorway doorway, @Nullable KernelAcceptor acceptor) {
        void close() {
            doorway.close();
            try {
                kernel.close();
                if (acceptor != null) {
                    acceptor.stop();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Opens nothing yet. */
    public WeftServerSocketImpl(Router router) {
        this.router = router;
        this.options = new Options(router);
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
        options.note(StandardSocketOptions.SO_REUSEADDR, kernel.getReuseAddress());
    }

    private ServerSocket kernel() {
        return Objects.requireNonNull(kernel);
    }

    @Override
    protected void bind(InetAddress host, int wantedPort) {
        wanted = new InetSocketAddress(host, wantedPort);
    }

    @Override
    protected void listen(int backlog) throws IOException {
        ServerSocket socket = kernel();
        Doorway.prepare(router, wanted);
        socket.bind(wanted, backlog);
        address = socket.getInetAddress();
        localport = socket.getLocalPort();
        // The JDK widens the IPv4 wildcard to both families when it can.
        InetAddress host = address.isAnyLocalAddress() ? router.wildcard() : address;
        Doorway doorway;
        try {
            doorway = Doorway.open(router, new InetSocketAddress(host, localport), backlog, options);
        } catch (BindException e) {
            socket.close();
            throw e;
        }
        KernelAcceptor acceptor = null;
        if (doorway.isListening()) {
            acceptor = new KernelAcceptor(socket, doorway.waiters());
            acceptor.start();
        }
        Listening started = new Listening(socket, doorway, acceptor);
        listening = started;
        release = CLEANER.register(this, started::close);
    }

    @Override
    protected void accept(SocketImpl target) throws IOException {
        if (!(target instanceof WeftSocketImpl connection)) {
            throw new IOException("a Weft server socket cannot accept into "
                    + target.getClass().getName());
        }
        Listening current = Objects.requireNonNull(listening);
        try {
            KernelAcceptor acceptor = current.acceptor();
            if (acceptor != null) {
                acceptEither(connection, current, acceptor);
            } else {
                current.kernel().setSoTimeout((Integer) getOption(SO_TIMEOUT));
                connection.adopt(
                        current.kernel().accept(), false, current.doorway().whyKernel());
            }
        } catch (SocketException e) {
            throw KernelStreams.asInterrupt(e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private void acceptEither(WeftSocketImpl connection, Listening current, KernelAcceptor acceptor)
            throws IOException {
        Doorway doorway = current.doorway();
        Deadline deadline = Deadline.after(timeoutNanos());
        BooleanSupplier ready = () -> acceptor.request() || doorway.hasConnection() || doorway.isClosed();
        while (doorway.waiters()
                .await(ready, deadline.remaining(), Thread.currentThread().isVirtual())) {
            if (doorway.isClosed()) {
                throw new SocketException("Socket closed");
            }
            Socket socket = acceptor.poll();
            if (socket != null) {
                connection.adopt(socket, false, doorway.whyKernel());
                return;
            }
            SocketLink link = doorway.poll();
            if (link != null) {
                connection.adopt(link, options.inherited());
                return;
            }
        }
        throw new SocketTimeoutException("Accept timed out");
    }

    @Override
    protected void close() throws IOException {
        try (ServerSocket _ = kernel) {
            Cleaner.Cleanable ending = release;
            if (ending != null) {
                ending.clean();
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        kernel().setOption(option, value);
        options.note(option, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        return kernel().getOption(option);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return kernel().supportedOptions();
    }
}
