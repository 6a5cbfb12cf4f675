package weft.sockets.nio;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NoConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.Route;
import weft.sockets.link.SocketLink;
import weft.sockets.link.Waiters;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Options;
import weft.sockets.route.Router;
import weft.sockets.route.SocketDial;

/**
 * Where a socket channel stands, and what carries it. A connect tries Weft first and then the kernel. Thread-safe.
 */
final class ChannelState implements Selectable {
    private enum Phase {
        UNCONNECTED,
        PENDING,
        CONNECTED,
        CLOSED
    }

    private final Router router;
    private final KernelSide kernel;
    private final Options options;
    private final Waiters transitions = new Waiters();

    private final Runnable settleSoon;

    private volatile Phase phase = Phase.UNCONNECTED;
    private volatile @Nullable SocketLink link;

    /** Whether a pending connect has its outcome without the kernel's selector being able to tell. */
    private volatile boolean settled;

    private @Nullable SocketDial dial;
    private @Nullable IOException failure;
    private String whyKernel = "";
    private volatile @Nullable Route route;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;

    ChannelState(Router router, @Nullable ProtocolFamily family, Options options) {
        this.router = router;
        this.kernel = new KernelSide(router.platform().channels(), family, options);
        this.options = options;
        this.settleSoon = () -> router.worker().execute(this::settle);
    }

    synchronized ChannelState accepted(SocketLink made) {
        link = made;
        connected();
        return this;
    }

    synchronized ChannelState accepted(SocketChannel socket, String reason) {
        kernel.adopt(socket);
        route = router.onKernel(false, socket.socket(), reason);
        connected();
        return this;
    }

    /** The link of a connected channel, or null if the kernel carries it. */
    @Nullable
    SocketLink link() throws ClosedChannelException {
        if (phase != Phase.CONNECTED) {
            checkOpen();
            throw new NotYetConnectedException();
        }
        return link;
    }

    SocketChannel carrier() {
        return Objects.requireNonNull(kernel.carrier());
    }

    boolean isConnected() {
        return phase == Phase.CONNECTED;
    }

    boolean isPending() {
        return phase == Phase.PENDING;
    }

    KernelSide kernel() {
        return kernel;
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
        local = kernel.bind(wanted);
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
        if (!kernel.isBlocking()) {
            settle();
        }
    }

    /** Returns whether the connect has finished. In blocking mode it waits for that. */
    boolean finishConnect(Deadline deadline) throws IOException {
        SocketDial attempt;
        synchronized (this) {
            checkOpen();
            if (phase == Phase.UNCONNECTED) {
                throw new NoConnectionPendingException();
            }
            attempt = dial;
        }
        if (kernel.isBlocking() && attempt != null) {
            attempt.await(false);
        }
        settle();
        SocketChannel socket = kernel.carrier();
        if (socket != null && !kernel.finishConnect(deadline, transitions)) {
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

    /** Acts on the end of the attempt on Weft. */
    private synchronized void settle() {
        SocketDial attempt = dial;
        if (attempt == null || attempt.notifyWhenDone(settleSoon)) {
            return;
        }
        dial = null;
        try {
            link = attempt.finish();
            if (link != null) {
                settled = true;
            } else {
                whyKernel = attempt.reason();
                settled = kernel.connect(Objects.requireNonNull(remote));
            }
        } catch (IOException e) {
            failure = e;
            settled = true;
        }
        transitions.wake();
    }

    private void connected() {
        SocketLink made = link;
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
        return link != null ? null : kernel.optionHolder();
    }

    void close(boolean registered) throws IOException {
        synchronized (this) {
            phase = Phase.CLOSED;
            if (dial != null) {
                dial.cancel();
                dial = null;
            }
        }
        try (Closeable _ = kernel::close) {
            SocketLink current = link;
            Route taken = route;
            if (current != null) {
                int linger = options.linger();
                // The JDK shuts a registered channel before it closes it, which spares the peer a reset.
                boolean reset = !registered && current.deservesReset();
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
        return kernel.carrier();
    }

    @Override
    public boolean isKernelOnly() {
        return kernel.carrier() != null && !(settled && phase == Phase.PENDING);
    }

    @Override
    public int readyOps(int interest) {
        SocketLink current = link;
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
        SocketLink current = link;
        return (phase == Phase.CONNECTED && current != null)
                ? current.notifyWhen(interest, action)
                : readyOps(interest) == 0;
    }

    @Override
    public void forget(Runnable action) {
        transitions.remove(action);
        SocketLink current = link;
        if (current != null) {
            current.forget(action);
        }
    }
}
