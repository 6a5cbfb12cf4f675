package weft.sockets.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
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
import java.net.UnknownHostException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.Journal;
import weft.sockets.link.Route;
import weft.sockets.link.SocketLink;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Options;
import weft.sockets.route.Router;
import weft.sockets.route.SocketDial;

/** A client or accepted socket. Once connected it stands on a link, or hands every call to a socket of the JDK. */
public final class WeftSocketImpl extends OptionSocketImpl {
    private static final Cleaner CLEANER = Cleaner.create();

    private final Router router;
    private final boolean heedsProxies;
    private final Object stateLock = new Object();
    private volatile Options options;
    private volatile @Nullable Socket kernel;
    private volatile @Nullable SocketLink link;
    private volatile @Nullable Route route;
    private volatile boolean closed;
    private @Nullable SocketDial dial;
    private Cleaner.@Nullable Cleanable release;

    /** With {@code heedsProxies} it asks the {@link ProxySelector}, as {@code new Socket()} does. */
    public WeftSocketImpl(Router router, boolean heedsProxies) {
        this.router = router;
        this.heedsProxies = heedsProxies;
        this.options = new Options(router);
    }

    /** A socket on this implementation. */
    public Socket toSocket() throws SocketException {
        return new Socket(this) {};
    }

    @Override
    protected void bind(InetAddress host, int wanted) throws IOException {
        Socket socket = kernel();
        socket.bind(new InetSocketAddress(host, wanted));
        localport = socket.getLocalPort();
    }

    @Override
    protected void connect(SocketAddress target, int timeoutMillis) throws IOException {
        InetSocketAddress remote = (InetSocketAddress) target;
        Deadline deadline = Deadline.after(Deadline.nanosOf(timeoutMillis));
        if (heedsProxies && Socks.connect(remote, proxy -> connectThrough(proxy, target, deadline))) {
            return;
        }
        if (remote.isUnresolved()) {
            throw new UnknownHostException(remote.getHostName());
        }
        if (remote.getAddress().isAnyLocalAddress()) {
            remote = new InetSocketAddress(InetAddress.getLocalHost(), remote.getPort());
        }
        SocketDial attempt = router.dial(remote, boundAddress(), options, deadline.remaining());
        SocketLink made = await(attempt);
        if (made != null) {
            adopt(made, options);
        } else {
            Socket socket = kernel();
            socket.connect(remote, deadline.remainingMillis());
            adopt(socket, true, attempt.reason());
        }
    }

    private @Nullable SocketLink await(SocketDial attempt) throws IOException {
        try {
            synchronized (stateLock) {
                checkOpen();
                dial = attempt;
            }
            attempt.await(Thread.currentThread().isVirtual());
            checkOpen();
            return attempt.finish();
        } catch (InterruptedIOException e) {
            throw new SocketException("Closed by interrupt");
        } finally {
            attempt.cancel();
        }
    }

    private void connectThrough(Proxy proxy, SocketAddress remote, Deadline deadline) throws IOException {
        InetSocketAddress bound = boundAddress();
        Socket socket = new Socket(proxy);
        replaceKernel(socket);
        if (bound != null) {
            socket.bind(bound);
        }
        socket.connect(remote, deadline.remainingMillis());
        adopt(socket, true, "it goes through a SOCKS proxy");
    }

    private @Nullable InetSocketAddress boundAddress() {
        Socket socket = kernel;
        return socket == null || localport == 0 ? null : (InetSocketAddress) socket.getLocalSocketAddress();
    }

    private Socket kernel() throws IOException {
        synchronized (stateLock) {
            Socket socket = kernel;
            if (socket == null || socket.isClosed()) {
                socket = router.platform().socket();
                replaceKernel(socket);
            }
            return socket;
        }
    }

    private void replaceKernel(Socket socket) throws IOException {
        synchronized (stateLock) {
            try (Socket _ = kernel) {
                checkOpen();
                kernel = socket;
            }
            options.applyTo(socket);
            socket.setSoTimeout((Integer) getOption(SO_TIMEOUT));
        }
    }

    void adopt(SocketLink made, Options inEffect) throws IOException {
        synchronized (stateLock) {
            options = inEffect;
            link = made;
            inEffect.applyTo(made);
            connected(made.route(), () -> made.close(inEffect.linger() == 0 ? 0 : -1));
        }
    }

    void adopt(Socket socket, boolean outgoing, String reason) throws IOException {
        Journal journal = router.journal();
        Route taken = router.onKernel(outgoing, socket, reason);
        synchronized (stateLock) {
            kernel = socket;
            connected(taken, () -> journal.closed(taken));
        }
        socket.setSoTimeout((Integer) getOption(SO_TIMEOUT));
    }

    /** {@code ending} also runs if the program loses the socket without closing it, so it must not refer to it. */
    private void connected(Route taken, Runnable ending) throws SocketException {
        route = taken;
        address = taken.remote().getAddress();
        port = taken.remote().getPort();
        localport = taken.local().getPort();
        dial = null;
        release = CLEANER.register(this, ending);
        if (closed) {
            release.clean();
            checkOpen();
        }
    }

    void checkOpen() throws SocketException {
        if (closed) {
            throw new SocketException("Socket closed");
        }
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        SocketLink current = link;
        return current != null
                ? new LinkStreams.Input(current, this)
                : KernelStreams.input(carrier().getInputStream());
    }

    @Override
    protected OutputStream getOutputStream() throws IOException {
        SocketLink current = link;
        return current != null
                ? new LinkStreams.Output(current, this)
                : KernelStreams.output(carrier().getOutputStream());
    }

    @Override
    protected int available() throws IOException {
        checkOpen();
        SocketLink current = link;
        return current != null
                ? current.available()
                : carrier().getInputStream().available();
    }

    @Override
    protected void shutdownInput() throws IOException {
        SocketLink current = link;
        if (current != null) {
            current.shutdownInput();
        } else {
            carrier().shutdownInput();
        }
    }

    @Override
    protected void shutdownOutput() throws IOException {
        SocketLink current = link;
        if (current != null) {
            current.shutdownOutput();
        } else {
            carrier().shutdownOutput();
        }
    }

    @Override
    protected boolean supportsUrgentData() {
        return true;
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        checkOpen();
        SocketLink current = link;
        if (current != null) {
            current.probe();
        } else {
            carrier().sendUrgentData(data);
        }
    }

    private Socket carrier() throws SocketException {
        Socket socket = kernel;
        if (socket == null) {
            throw new SocketException("Not connected");
        }
        return socket;
    }

    @Override
    protected void close() throws IOException {
        Cleaner.Cleanable ending;
        synchronized (stateLock) {
            closed = true;
            ending = release;
            if (dial != null) {
                dial.cancel();
            }
        }
        try (Socket _ = kernel) {
            SocketLink current = link;
            if (current != null) {
                current.close(options.linger());
            }
            if (ending != null) {
                ending.clean();
            }
        }
    }

    @Override
    public void setOption(int id, Object value) throws SocketException {
        super.setOption(id, value);
        Socket socket = kernel;
        if (id == SO_TIMEOUT && socket != null) {
            socket.setSoTimeout((Integer) value);
        }
    }

    @Override
    public Object getOption(int id) throws SocketException {
        if (id != SO_BINDADDR) {
            return super.getOption(id);
        }
        checkOpen();
        Route taken = route;
        return taken != null ? taken.local().getAddress() : carrier().getLocalAddress();
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        checkOpen();
        synchronized (stateLock) {
            options.set(option, value, link == null ? kernel : null, link);
        }
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        checkOpen();
        return option instanceof DeviceOption
                ? DeviceOption.read(option, route)
                : options.get(option, link == null ? kernel : null, link);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        Set<SocketOption<?>> supported = new HashSet<>(options.supported());
        supported.remove(urgentInline());
        return supported;
    }

    @Override
    protected SocketOption<?> urgentInline() {
        return options.urgentInline();
    }
}
