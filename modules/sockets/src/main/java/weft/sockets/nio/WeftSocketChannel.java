package weft.sockets.nio;

import java.io.FileDescriptor;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketConnection;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Router;
import weft.sockets.route.SocketDial;

/** A socket channel of the platform, whose bytes pass through a {@link SocketConnection}. */
public class WeftSocketChannel extends SocketChannel {
    private static final WeftKey[] NO_KEYS = {};

    private final Router router;
    private final SocketChannel kernel;
    private final ReentrantLock connectLock = new ReentrantLock();
    private final Object stateLock = new Object();
    private volatile @Nullable SocketConnection connection;
    private volatile @Nullable SocketDial dial;
    private volatile WeftKey[] keys = NO_KEYS;
    private volatile boolean exposed;

    /** Whether Weft and not the program has bound it, which a pending connect does not show. */
    private volatile boolean boundForWeft;

    private @Nullable Socket adaptor;

    /** Takes over a channel that is in blocking mode. */
    public WeftSocketChannel(WeftSelectorProvider provider, SocketChannel kernel) {
        super(provider);
        this.router = provider.router();
        this.kernel = kernel;
    }

    @Override
    public final int read(ByteBuffer target) throws IOException {
        Objects.requireNonNull(target);
        SocketConnection current = enter();
        try {
            return current.in().read(kernel, target, isBlocking());
        } catch (IOException e) {
            throw explain(e);
        }
    }

    @Override
    public final long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, targets.length);
        SocketConnection current = enter();
        try {
            return current.in().read(kernel, targets, offset, length, isBlocking());
        } catch (IOException e) {
            throw explain(e);
        }
    }

    @Override
    public final int write(ByteBuffer source) throws IOException {
        Objects.requireNonNull(source);
        SocketConnection current = enter();
        try {
            return current.out().write(kernel, source, isBlocking());
        } catch (IOException e) {
            throw explain(e);
        }
    }

    @Override
    public final long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        SocketConnection current = enter();
        try {
            return current.out().write(kernel, sources, offset, length, isBlocking());
        } catch (IOException e) {
            throw explain(e);
        }
    }

    /** What the agent has {@link FileChannel#transferTo} call, once that has checked its arguments. */
    public final long transferFrom(FileChannel file, long position, long count) throws IOException {
        SocketConnection current = enter();
        try {
            return current.out().transfer(kernel, file, position, count, isBlocking());
        } catch (IOException e) {
            throw explain(e);
        }
    }

    /** The descriptor, as the JDK's own channels show it under the agent. The connection then keeps to TCP. */
    public final @Nullable FileDescriptor getFD() {
        exposed = true;
        SocketConnection current = connection;
        if (current != null) {
            current.exposeDescriptor();
        }
        return router.platform().descriptorOf(kernel);
    }

    /** As {@link #getFD}. */
    public final int getFDVal() {
        return router.platform().numberOf(getFD());
    }

    /** The checks that the JDK makes before it reads or writes. */
    private SocketConnection enter() throws IOException {
        SocketConnection current = connection();
        if (isBlocking() && Thread.currentThread().isInterrupted()) {
            throw explain(new InterruptedIOException());
        }
        return current;
    }

    SocketConnection enterBlocking() throws IOException {
        connection();
        if (!isBlocking()) {
            throw new IllegalBlockingModeException();
        }
        return enter();
    }

    SocketConnection connection() throws ClosedChannelException {
        SocketConnection current = connection;
        if (current == null) {
            connectLock.lock(); // As in the JDK, a call waits for a connect that is under way.
            try {
                current = connection;
            } finally {
                connectLock.unlock();
            }
        }
        if (!isOpen()) {
            throw new ClosedChannelException();
        } else if (current == null) {
            throw new NotYetConnectedException();
        }
        return current;
    }

    /** Gives the error of a call that began on an open channel, and closes this one if the platform's has closed. */
    IOException explain(IOException failure) throws IOException {
        if (failure instanceof InterruptedIOException && !(failure instanceof SocketTimeoutException)) {
            close();
            return new ClosedByInterruptException();
        }
        if (kernel.isOpen()) {
            return failure;
        }
        close();
        boolean blocked = isBlocking() && failure.getClass() == ClosedChannelException.class;
        return blocked ? new AsynchronousCloseException() : failure;
    }

    @Override
    public final SocketChannel bind(@Nullable SocketAddress local) throws IOException {
        kernel.bind(local);
        return this;
    }

    @Override
    public final boolean connect(SocketAddress remote) throws IOException {
        connectLock.lock();
        try {
            prepare(remote, Deadline.NEVER);
            return kernel.connect(remote) && established();
        } finally {
            endConnect();
        }
    }

    /** The connect of the adaptor. */
    void connect(SocketAddress remote, int timeoutMillis) throws IOException {
        connectLock.lock();
        try {
            Deadline deadline = Deadline.after(Deadline.nanosOf(Math.max(0, timeoutMillis)));
            if (isBlocking() && timeoutMillis >= 0) {
                prepare(remote, deadline.remaining());
            }
            kernel.socket().connect(remote, timeoutMillis < 0 ? timeoutMillis : deadline.remainingMillis());
            established();
        } finally {
            endConnect();
        }
    }

    @Override
    public final boolean finishConnect() throws IOException {
        if (isConnected()) {
            return true;
        }
        connectLock.lock();
        try {
            return kernel.finishConnect() && (connection != null || established());
        } finally {
            endConnect();
        }
    }

    /** It does nothing for a connect that the platform's channel is about to refuse. */
    private void prepare(@Nullable SocketAddress remote, long timeoutNanos) throws IOException {
        if (!router.startsOnWeft() || exposed || dial != null || connection != null || !isOpen()) {
            return;
        }
        if (remote instanceof InetSocketAddress server && !server.isUnresolved()) {
            InetAddress host = server.getAddress();
            if (host.isAnyLocalAddress()) {
                host = InetAddress.ofLiteral(host instanceof Inet4Address ? "127.0.0.1" : "::1");
            }
            boolean bound = kernel.socket().isBound();
            SocketDial attempt = new SocketDial(router, kernel.socket());
            dial = attempt;
            try {
                attempt.prepare(new InetSocketAddress(host, server.getPort()), timeoutNanos);
            } catch (IOException e) {
                kernel.close();
                throw e;
            }
            boundForWeft = !bound;
        }
    }

    private boolean established() throws IOException {
        SocketDial attempt = dial;
        try {
            adopt((attempt != null ? attempt : new SocketDial(router, kernel.socket())).finish());
        } catch (IOException e) {
            kernel.close();
            throw e;
        }
        return true;
    }

    private void endConnect() throws IOException {
        SocketDial attempt = dial;
        if (attempt != null && !kernel.isConnectionPending()) {
            attempt.cancel();
            dial = null;
        }
        connectLock.unlock();
        if (!kernel.isOpen()) {
            close();
        }
    }

    void adopt(SocketConnection made) throws IOException {
        made.watch(new Signal());
        connection = made;
        boundForWeft = false;
        if (!isOpen()) {
            made.close();
        } else if (exposed) {
            made.exposeDescriptor();
        }
        if (made.divertedOps() != 0) {
            signal();
        }
    }

    /** A class and not a lambda, which would delay a process's first connection. */
    private final class Signal implements Runnable {
        @Override
        public void run() {
            signal();
        }
    }

    private void signal() {
        for (WeftKey key : keys) {
            key.run();
        }
    }

    /** Signals a key whenever a direction moves. */
    void watch(WeftKey key) {
        synchronized (stateLock) {
            WeftKey[] more = Arrays.copyOf(keys, keys.length + 1);
            more[keys.length] = key;
            keys = more;
        }
    }

    void forget(WeftKey key) {
        synchronized (stateLock) {
            WeftKey[] rest = keys.clone();
            int index = Arrays.asList(rest).indexOf(key);
            if (index >= 0) {
                rest[index] = rest[rest.length - 1];
                keys = Arrays.copyOf(rest, rest.length - 1);
            }
        }
    }

    SocketChannel kernel() {
        return kernel;
    }

    @Nullable
    SocketConnection connectionSoFar() {
        return connection;
    }

    @Override
    public final boolean isConnected() {
        return connection != null && kernel.isConnected();
    }

    @Override
    public final boolean isConnectionPending() {
        return kernel.isConnectionPending() || (connection == null && kernel.isConnected());
    }

    @Override
    public final SocketChannel shutdownInput() throws IOException {
        kernel.shutdownInput();
        connection().onInputShut();
        return this;
    }

    @Override
    public final SocketChannel shutdownOutput() throws IOException {
        SocketConnection current = connection;
        if (current != null) {
            current.out().end(null);
        }
        kernel.shutdownOutput();
        return this;
    }

    @Override
    public final @Nullable SocketAddress getLocalAddress() throws IOException {
        SocketAddress local = kernel.getLocalAddress();
        return boundForWeft ? null : local;
    }

    @Override
    public final @Nullable SocketAddress getRemoteAddress() throws IOException {
        return kernel.getRemoteAddress();
    }

    @Override
    public final <T> SocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        kernel.setOption(option, value);
        return this;
    }

    @Override
    public final <T> T getOption(SocketOption<T> option) throws IOException {
        return option instanceof DeviceOption && isOpen()
                ? DeviceOption.read(option, connection)
                : kernel.getOption(option);
    }

    @Override
    public final Set<SocketOption<?>> supportedOptions() {
        return kernel.supportedOptions();
    }

    @Override
    public final Socket socket() {
        synchronized (stateLock) {
            if (adaptor == null) {
                adaptor = SocketAdaptor.of(this);
            }
            return adaptor;
        }
    }

    @Override
    protected final void implConfigureBlocking(boolean block) throws IOException {
        kernel.configureBlocking(block);
    }

    @Override
    protected final void implCloseSelectableChannel() throws IOException {
        SocketConnection current = connection;
        try (kernel) {
            if (current != null) {
                current.close();
            }
        } finally {
            SocketDial attempt = dial;
            if (attempt != null) {
                attempt.cancel();
            }
        }
    }

    @Override
    public final String toString() {
        String text = kernel.toString();
        return boundForWeft ? text.replaceFirst(" local=\\S+(?= )", "") : text;
    }
}
