package weft.sockets.nio;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;
import weft.sockets.link.Waiters;
import weft.sockets.route.Doorway;
import weft.sockets.route.Options;
import weft.sockets.route.Router;

/** Takes connections from the kernel and from Weft on one port. Its kernel channel never blocks. */
final class WeftServerSocketChannel extends ServerSocketChannel implements Selectable {
    private final Router router;
    private final ServerSocketChannel kernel;
    private final Options options;
    private final ServerSocket adaptor;
    private final Waiters untilBound = new Waiters();
    private final ReentrantLock acceptLock = new ReentrantLock();
    private final Object stateLock = new Object();
    private volatile @Nullable Doorway doorway;
    private volatile @Nullable InetSocketAddress local;

    /** Where a blocking accept sleeps. */
    private @Nullable Selector sleeper;

    private boolean kernelFirst;

    WeftServerSocketChannel(SelectorProvider provider, Router router, ServerSocketChannel kernel) throws IOException {
        super(provider);
        this.router = router;
        this.kernel = kernel;
        this.options = new Options(router);
        this.adaptor = ServerSocketAdaptor.of(this);
        kernel.configureBlocking(false);
        options.note(StandardSocketOptions.SO_REUSEADDR, kernel.getOption(StandardSocketOptions.SO_REUSEADDR));
    }

    @Override
    public ServerSocketChannel bind(@Nullable SocketAddress wanted, int backlog) throws IOException {
        Doorway.prepare(router, wanted);
        try {
            synchronized (stateLock) {
                InetSocketAddress bound =
                        (InetSocketAddress) kernel.bind(wanted, backlog).getLocalAddress();
                local = bound;
                doorway = Doorway.open(router, bound, backlog, options);
            }
        } catch (BindException e) {
            if (local != null) {
                close(); // The kernel's socket cannot be unbound.
            }
            throw e;
        }
        untilBound.wake();
        return this;
    }

    @Override
    public @Nullable SocketChannel accept() throws IOException {
        return accept(Deadline.NEVER);
    }

    @Nullable
    SocketChannel accept(long timeoutNanos) throws IOException {
        acceptLock.lock();
        try {
            if (!isOpen()) {
                throw new ClosedChannelException();
            }
            Doorway door = doorway;
            if (door == null) {
                throw new NotYetBoundException();
            }
            return isBlocking() ? await(door, Deadline.after(timeoutNanos)) : poll(door);
        } finally {
            acceptLock.unlock();
        }
    }

    private SocketChannel await(Doorway door, Deadline deadline) throws IOException {
        SocketChannel accepted = null;
        try {
            begin();
            while ((accepted = poll(door)) == null) {
                if (deadline.hasPassed()) {
                    throw new SocketTimeoutException("Accept timed out");
                }
                sleep(door, deadline);
            }
            return accepted;
        } finally {
            end(accepted != null);
        }
    }

    private void sleep(Doorway door, Deadline deadline) throws IOException {
        Selector selector = sleeper();
        Runnable wake = selector::wakeup;
        door.waiters().add(wake);
        try {
            if (!door.hasConnection()) {
                selector.select(_ -> {}, deadline.remainingMillis());
            }
        } catch (ClosedSelectorException e) {
            throw new AsynchronousCloseException();
        } finally {
            door.waiters().remove(wake);
            begin(); // The selector has replaced what an interrupt does.
        }
    }

    private Selector sleeper() throws IOException {
        synchronized (stateLock) {
            if (!isOpen()) {
                throw new AsynchronousCloseException();
            }
            if (sleeper == null) {
                sleeper = router.platform().channels().openSelector();
                kernel.register(sleeper, SelectionKey.OP_ACCEPT);
            }
            return sleeper;
        }
    }

    /** The two sources take turns at going first, so that neither starves the other. */
    private @Nullable SocketChannel poll(Doorway door) throws IOException {
        kernelFirst = !kernelFirst;
        SocketChannel first = kernelFirst ? pollKernel(door) : pollWeft(door);
        return first != null ? first : kernelFirst ? pollWeft(door) : pollKernel(door);
    }

    private @Nullable SocketChannel pollKernel(Doorway door) throws IOException {
        SocketChannel socket = kernel.accept();
        return socket == null
                ? null
                : new WeftSocketChannel(provider(), newState().accepted(socket, door.whyKernel()));
    }

    private @Nullable SocketChannel pollWeft(Doorway door) {
        SocketLink link = door.poll();
        return link == null
                ? null
                : new WeftSocketChannel(provider(), newState().accepted(link));
    }

    private ChannelState newState() {
        return new ChannelState(router, null, options.inherited());
    }

    @Nullable
    InetSocketAddress local() {
        return local;
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        return kernel.getLocalAddress();
    }

    @Override
    public <T> ServerSocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        kernel.setOption(option, value);
        options.note(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return kernel.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return kernel.supportedOptions();
    }

    @Override
    public ServerSocket socket() {
        return adaptor;
    }

    @Override
    protected void implConfigureBlocking(boolean block) {}

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        Selector selector;
        Doorway door;
        synchronized (stateLock) {
            selector = sleeper;
            door = doorway;
        }
        try (kernel;
                selector) {
            if (door != null) {
                door.close();
            }
        }
    }

    @Override
    public @Nullable SelectableChannel kernelPart() {
        return local == null ? null : kernel;
    }

    @Override
    public boolean isKernelOnly() {
        Doorway door = doorway;
        return door != null && !door.isListening();
    }

    @Override
    public int readyOps(int interest) {
        Doorway door = doorway;
        return door != null && door.hasConnection() ? interest & SelectionKey.OP_ACCEPT : 0;
    }

    @Override
    public boolean notifyWhen(int interest, Runnable action) {
        if (doorway == null) {
            untilBound.add(action);
        }
        Doorway door = doorway;
        if (door != null) {
            door.waiters().add(action);
        }
        return readyOps(interest) == 0;
    }

    @Override
    public void forget(Runnable action) {
        untilBound.remove(action);
        Doorway door = doorway;
        if (door != null) {
            door.waiters().remove(action);
        }
    }

    @Override
    public String toString() {
        return "java.nio.channels.ServerSocketChannel[" + (!isOpen() ? "closed" : local == null ? "unbound" : local)
                + "]";
    }
}
