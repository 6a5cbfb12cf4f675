package weft.sockets.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Cleaner;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketConnection;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Router;
import weft.sockets.route.SocketDial;

/** A client or accepted socket: one of the JDK's, whose bytes pass through a {@link SocketConnection}. */
public class WeftSocketImpl extends OptionSocketImpl {
    static final Cleaner CLEANER = Cleaner.create();

    private final Router router;

    /** The options set before connecting, for the socket that a proxy may need. Null if proxies are not heeded. */
    private @Nullable Map<SocketOption<?>, Object> given;

    private volatile @Nullable Socket kernel;
    private volatile @Nullable SocketConnection connection;
    private Cleaner.@Nullable Cleanable release;
    private boolean closed;
    private boolean exposed;

    /** Closes a connection, also if the program loses its socket, to which it therefore does not refer. */
    private record Release(SocketConnection connection) implements Runnable {
        @Override
        public void run() {
            try {
                connection.close();
            } catch (IOException nobodyToTell) {
                // The descriptor is freed all the same.
            }
        }
    }

    /** With {@code heedsProxies} it asks the {@link ProxySelector}, as {@code new Socket()} does. */
    public WeftSocketImpl(Router router, boolean heedsProxies) {
        this.router = router;
        this.given = heedsProxies ? new LinkedHashMap<>() : null;
    }

    /** A socket on this implementation. */
    public Socket toSocket() throws SocketException {
        return new Socket(this) {};
    }

    @Override
    protected void create(boolean stream) throws IOException {
        replaceKernel(router.platform().socket());
    }

    @Override
    protected Socket kernel() throws SocketException {
        Socket socket = kernel;
        if (socket == null) {
            throw new SocketException("Socket not created");
        }
        return socket;
    }

    @Override
    protected void bind(InetAddress host, int wanted) throws IOException {
        kernel().bind(new InetSocketAddress(host, wanted));
        localport = kernel().getLocalPort();
    }

    @Override
    protected void connect(SocketAddress target, int timeoutMillis) throws IOException {
        InetSocketAddress remote = (InetSocketAddress) target;
        Deadline deadline = Deadline.after(Deadline.nanosOf(timeoutMillis));
        Map<SocketOption<?>, Object> options = given;
        if (options != null && Socks.connect(remote, proxy -> connectThrough(proxy, options, target, deadline))) {
            return;
        }
        if (!remote.isUnresolved() && remote.getAddress().isAnyLocalAddress()) {
            remote = new InetSocketAddress(InetAddress.getLocalHost(), remote.getPort());
        }
        Socket socket = kernel();
        SocketDial dial = new SocketDial(router, socket);
        try {
            if (!remote.isUnresolved() && !exposed) {
                dial.prepare(remote, deadline.remaining());
            }
            socket.connect(remote, deadline.remainingMillis());
            adopt(socket, dial.finish());
        } finally {
            dial.cancel();
        }
    }

    @SuppressWarnings("unchecked") // The JDK has checked each value against its option's type.
    private void connectThrough(
            Proxy proxy, Map<SocketOption<?>, Object> options, SocketAddress remote, Deadline deadline)
            throws IOException {
        Socket direct = kernel();
        SocketAddress bound = localport == 0 ? null : new InetSocketAddress(direct.getLocalAddress(), localport);
        boolean urgentInline = !direct.isClosed() && direct.getOOBInline();
        Socket socket = new Socket(proxy);
        replaceKernel(socket);
        socket.setOOBInline(urgentInline);
        for (Map.Entry<SocketOption<?>, Object> option : options.entrySet()) {
            socket.setOption((SocketOption<Object>) option.getKey(), option.getValue());
        }
        if (bound != null) {
            socket.bind(bound);
        }
        socket.connect(remote, deadline.remainingMillis());
        adopt(socket, router.openProxied(socket));
    }

    private synchronized void replaceKernel(Socket socket) throws IOException {
        Socket earlier = kernel;
        kernel = socket;
        if (earlier != null && !earlier.equals(socket)) {
            earlier.close();
        }
        if (closed) {
            socket.close();
        }
    }

    synchronized void adopt(Socket socket, SocketConnection made) throws IOException {
        replaceKernel(socket);
        given = null;
        connection = made;
        address = made.route().remote().getAddress();
        port = made.route().remote().getPort();
        localport = made.route().local().getPort();
        release = CLEANER.register(this, new Release(made));
        if (closed) {
            release.clean();
            throw new SocketException("Socket closed");
        } else if (exposed) {
            made.exposeDescriptor();
        }
    }

    private SocketConnection connection() throws SocketException {
        SocketConnection current = connection;
        if (current == null) {
            throw new SocketException("Not connected");
        }
        return current;
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        return new SocketStreams.Input(this, connection().in(), kernel().getInputStream());
    }

    @Override
    protected OutputStream getOutputStream() throws IOException {
        return new SocketStreams.Output(this, connection().out(), kernel().getOutputStream());
    }

    @Override
    protected int available() throws IOException {
        return kernel().isInputShutdown() ? 0 : connection().in().available(kernel().getInputStream());
    }

    @Override
    protected void shutdownInput() throws IOException {
        kernel().shutdownInput();
        connection().onInputShut();
    }

    @Override
    protected void shutdownOutput() throws IOException {
        connection().out().end(null);
        kernel().shutdownOutput();
    }

    @Override
    protected boolean supportsUrgentData() {
        return true;
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        connection().sendUrgentData(data);
    }

    @Override
    protected synchronized @Nullable FileDescriptor getFileDescriptor() {
        exposed = true;
        SocketConnection current = connection;
        if (current != null) {
            current.exposeDescriptor();
        }
        Socket socket = kernel;
        return socket == null ? null : router.platform().descriptorOf(socket);
    }

    @Override
    protected void close() throws IOException {
        Cleaner.Cleanable ending;
        synchronized (this) {
            closed = true;
            ending = release;
        }
        try (Socket _ = kernel) {
            if (ending != null) {
                ending.clean();
            }
        }
    }

    @Override
    public Object getOption(int id) throws SocketException {
        return id == SO_BINDADDR ? kernel().getLocalAddress() : super.getOption(id);
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        kernel().setOption(option, value);
        synchronized (this) {
            if (given != null) {
                given.put(option, value);
            }
        }
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        return option instanceof DeviceOption ? DeviceOption.read(option, connection) : kernel().getOption(option);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        Socket socket = kernel;
        return socket == null ? Set.of() : socket.supportedOptions();
    }
}
