package weft.sockets.nio;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NoConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.Link;
import weft.sockets.link.Route;
import weft.sockets.link.Waiters;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Dial;
import weft.sockets.route.Options;
import weft.sockets.route.Router;

/**
 * Where a socket channel stands, and what carries it. A connect tries Weft first and then the kernel; a kernel socket
 * is opened only for that, or to bind. Thread-safe.
 */
final class ChannelState implements Selectable {
    private enum Phase {
        UNCONNECTED,
        PENDING,
        CONNECTED,
        CLOSED
    }

    private final Router router;
    private final @Nullable ProtocolFamily family;
    private final Options options;
    private final Waiters transitions = new Waiters();

    private volatile Phase phase = Phase.UNCONNECTED;
    private volatile @Nullable Link link;
    private volatile @Nullable SocketChannel carrier;

    /** Whether a pending connect has its outcome without the kernel's selector being able to tell. */
    private volatile boolean settled;

    private boolean blocking = true;
    private @Nullable SocketChannel kernel;
    private @Nullable Dial dial;
    private @Nullable IOException failure;
    private String whyKernel = "";
    private volatile @Nullable Route route;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;

    ChannelState(Router router, @Nullable ProtocolFamily family, Options options) {
        this.router = router;
        this.family = family;
        this.options = options;
    }

    synchronized ChannelState accepted(Link made) {
        link = made;
        connected();
        return this;
    }

    synchronized ChannelState accepted(SocketChannel socket, String reason) {
        kernel = socket;
        carrier = socket;
        route = router.onKernel(false, socket.socket(), reason);
        connected();
        return this;
    }

    /** The link of a connected channel, or null if the kernel carries it. */
    @Nullable
    Link link() throws ClosedChannelException {
        if (phase != Phase.CONNECTED) {
            checkOpen();
            throw new NotYetConnectedException();
        }
        return link;
    }

    SocketChannel carrier() {
        return Objects.requireNonNull(carrier);
    }

    boolean isConnected() {
        return phase == Phase.CONNECTED;
    }

    boolean isPending() {
        return phase == Phase.PENDING;
    }

    /** Whether the kernel's part has been closed under the channel, as an interrupt does. */
    boolean hasLostCarrier() {
        SocketChannel socket = carrier;
        return socket != null && !socket.isOpen();
    }

    @Nullable
    InetSocketAddress local() {
        return local;
    }

    @Nullable
    InetSocketAddress remote() {
        return remote;
    }

    Options options() {
        return options;
    }

    synchronized void bind(@Nullable SocketAddress wanted) throws IOException {
        checkOpen();
        if (phase == Phase.PENDING) {
            throw new ConnectionPendingException();
        }
        if (local != null) {
            throw new AlreadyBoundException();
        }
        local = (InetSocketAddress) kernel().bind(wanted).getLocalAddress();
    }

    /** Refuses what the JDK refuses, and turns the wildcard into the loopback address as it does. */
    InetSocketAddress checkRemote(SocketAddress target) {
        if (!(Objects.requireNonNull(target) instanceof InetSocketAddress address)) {
            throw new UnsupportedAddressTypeException();
        }
        if (address.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        boolean v4 = address.getAddress() instanceof Inet4Address;
        if (family == StandardProtocolFamily.INET && !v4) {
            throw new UnsupportedAddressTypeException();
        }
        return address.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(InetAddress.ofLiteral(v4 ? "127.0.0.1" : "::1"), address.getPort())
                : address;
    }

    synchronized void startConnect(InetSocketAddress target, long timeoutNanos) throws IOException {
        checkOpen();
        if (phase != Phase.UNCONNECTED) {
            throw phase == Phase.CONNECTED ? new AlreadyConnectedException() : new ConnectionPendingException();
        }
        dial = router.dial(target, local, options, timeoutNanos);
        remote = target;
        phase = Phase.PENDING;
        // A fall-back must start even if the program makes no further call.
        if (!blocking && !dial.notifyWhenDone(() -> router.worker().execute(this::settle))) {
            settle();
        }
    }

    /** Returns whether the connect has finished. In blocking mode it waits for that. */
    boolean finishConnect(Deadline deadline) throws IOException {
        Dial attempt;
        boolean mayWait;
        synchronized (this) {
            checkOpen();
            if (phase == Phase.UNCONNECTED) {
                throw new NoConnectionPendingException();
            }
            attempt = dial;
            mayWait = blocking;
        }
        if (mayWait && attempt != null) {
            attempt.await(false);
        }
        settle();
        SocketChannel socket = carrier;
        if (socket != null && !finishInKernel(socket, deadline)) {
            return false;
        }
        synchronized (this) {
            checkOpen();
            if (failure != null) {
                throw failure;
            }
            if (phase == Phase.PENDING && (link != null || socket != null)) {
                if (socket != null) {
                    route = router.onKernel(true, socket.socket(), whyKernel);
                }
                connected();
            }
            return phase == Phase.CONNECTED;
        }
    }

    private boolean finishInKernel(SocketChannel socket, Deadline deadline) throws IOException {
        if (deadline.nanos() == Deadline.NEVER) {
            return socket.finishConnect();
        }
        try (Selector waiting = router.platform().channels().openSelector()) {
            socket.configureBlocking(false).register(waiting, SelectionKey.OP_CONNECT);
            Runnable wake = waiting::wakeup;
            for (transitions.add(wake); !socket.finishConnect(); waiting.select(_ -> {}, deadline.remainingMillis())) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new ClosedByInterruptException();
                }
                if (deadline.hasPassed()) {
                    throw new SocketTimeoutException("Connect timed out");
                }
            }
        }
        socket.configureBlocking(true);
        return true;
    }

    /** Acts on the end of the attempt on Weft. */
    private synchronized void settle() {
        Dial attempt = dial;
        if (attempt == null || !attempt.isDone()) {
            return;
        }
        dial = null;
        try {
            link = attempt.finish();
            if (link != null) {
                settled = true;
            } else {
                whyKernel = attempt.reason();
                SocketChannel socket = kernel();
                socket.configureBlocking(false);
                settled = socket.connect(remote);
                socket.configureBlocking(blocking);
                carrier = socket;
            }
        } catch (IOException e) {
            failure = e;
            settled = true;
        } catch (UnsupportedAddressTypeException noIpv6) {
            failure = new SocketException("Protocol family unavailable", noIpv6);
            settled = true;
        }
        transitions.wake();
    }

    private void connected() {
        Link made = link;
        if (made != null) {
            options.applyTo(made);
            route = made.route();
        }
        Route taken = Objects.requireNonNull(route);
        local = taken.local();
        remote = taken.remote();
        phase = Phase.CONNECTED;
        transitions.wake();
    }

    private SocketChannel kernel() throws IOException {
        if (kernel == null) {
            SelectorProvider platform = router.platform().channels();
            kernel = family == null ? platform.openSocketChannel() : platform.openSocketChannel(family);
            options.applyTo(kernel.socket());
        }
        return kernel;
    }

    void setBlocking(boolean block) throws IOException {
        SocketChannel socket;
        synchronized (this) {
            blocking = block;
            socket = carrier;
        }
        if (socket != null) {
            socket.configureBlocking(block);
        }
    }

    synchronized void setOption(SocketOption<?> option, Object value) throws IOException {
        checkOpen();
        options.set(option, value, optionHolder(), link);
    }

    synchronized <T> T getOption(SocketOption<T> option) throws IOException {
        checkOpen();
        return option instanceof DeviceOption
                ? DeviceOption.read(option, route)
                : options.get(option, optionHolder(), link);
    }

    private @Nullable Socket optionHolder() {
        return link != null || kernel == null ? null : kernel.socket();
    }

    void close(boolean registered) throws IOException {
        SocketChannel socket;
        synchronized (this) {
            phase = Phase.CLOSED;
            socket = kernel;
            if (dial != null) {
                dial.cancel();
                dial = null;
            }
        }
        try (socket) {
            Link current = link;
            Route taken = route;
            if (current != null) {
                int linger = options.linger();
                // Closing with bytes unread resets a TCP connection, unless the JDK has shut a registered channel
                // first.
                boolean reset = !registered && current.available() > 0 && !current.isOutputShut();
                current.close(reset ? 0 : registered && linger > 0 ? -1 : linger);
            } else if (taken != null) {
                router.journal().closed(taken);
            }
        } finally {
            transitions.wake();
        }
    }

    private void checkOpen() throws ClosedChannelException {
        if (phase == Phase.CLOSED) {
            throw new ClosedChannelException();
        }
    }

    @Override
    public @Nullable SelectableChannel kernelPart() {
        return carrier;
    }

    @Override
    public boolean isKernelOnly() {
        return carrier != null && !(settled && phase == Phase.PENDING);
    }

    @Override
    public int readyOps(int interest) {
        Link current = link;
        return switch (phase) {
            case CONNECTED -> current == null ? 0 : current.readyOps(interest);
            case PENDING -> settled ? interest & SelectionKey.OP_CONNECT : 0;
            default -> 0;
        };
    }

    @Override
    public boolean notifyWhen(int interest, Runnable action) {
        if (phase != Phase.CONNECTED) {
            transitions.add(action);
        }
        Link current = link;
        return (phase == Phase.CONNECTED && current != null)
                ? current.notifyWhen(interest, action)
                : readyOps(interest) == 0;
    }

    @Override
    public void forget(Runnable action) {
        transitions.remove(action);
        Link current = link;
        if (current != null) {
            current.forget(action);
        }
    }
}
