package weft.sockets.nio;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;

/** A socket channel on a link, or in front of a channel of the platform. */
final class WeftSocketChannel extends SocketChannel {
    private final ChannelState state;
    private final ReentrantLock readLock = new ReentrantLock();
    private final ReentrantLock writeLock = new ReentrantLock();
    private final LinkBuffers input = new LinkBuffers();
    private final LinkBuffers output = new LinkBuffers();
    private final AtomicReference<@Nullable Socket> adaptor = new AtomicReference<>();
    private volatile boolean inputShut;
    private volatile boolean outputShut;

    WeftSocketChannel(SelectorProvider provider, ChannelState state) {
        super(provider);
        this.state = state;
    }

    ChannelState state() {
        return state;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        Objects.requireNonNull(target);
        SocketLink link = state.link();
        if (link == null) {
            try {
                return state.carrier().read(target);
            } finally {
                closeWithCarrier();
            }
        }
        int count = 0;
        boolean blocking = enter(readLock);
        try {
            count = input.read(link, target, blocking);
            return count;
        } finally {
            leave(readLock, blocking, count > 0);
        }
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, targets.length);
        SocketLink link = state.link();
        if (link == null) {
            try {
                return state.carrier().read(targets, offset, length);
            } finally {
                closeWithCarrier();
            }
        }
        long count = 0;
        boolean blocking = enter(readLock);
        try {
            count = input.read(link, targets, offset, length, blocking);
            return count;
        } finally {
            leave(readLock, blocking, count > 0);
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        Objects.requireNonNull(source);
        SocketLink link = state.link();
        if (link == null) {
            try {
                return state.carrier().write(source);
            } finally {
                closeWithCarrier();
            }
        }
        int count = 0;
        boolean blocking = enter(writeLock);
        try {
            count = output.write(link, source, blocking);
            return count;
        } finally {
            leaveWrite(blocking, count > 0);
        }
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        SocketLink link = state.link();
        if (link == null) {
            try {
                return state.carrier().write(sources, offset, length);
            } finally {
                closeWithCarrier();
            }
        }
        long count = 0;
        boolean blocking = enter(writeLock);
        try {
            count = output.write(link, sources, offset, length, blocking);
            return count;
        } finally {
            leaveWrite(blocking, count > 0);
        }
    }

    /** The read of the adaptor's stream. */
    int readArray(SocketLink link, byte[] target, int offset, int length, long timeoutNanos) throws IOException {
        int count = 0;
        boolean blocking = enter(readLock);
        try {
            checkBlocking();
            count = link.readBlocking(input.segmentOf(target), offset, length, timeoutNanos, false);
            return count;
        } finally {
            leave(readLock, blocking, count > 0);
        }
    }

    /** The write of the adaptor's stream. */
    void writeArray(SocketLink link, byte[] source, int offset, int length) throws IOException {
        boolean completed = false;
        boolean blocking = enter(writeLock);
        try {
            checkBlocking();
            if (outputShut) {
                throw new ClosedChannelException();
            }
            link.writeBlocking(output.segmentOf(source), offset, length, false);
            completed = true;
        } finally {
            leave(writeLock, blocking, completed);
        }
    }

    /** Takes a lock and, in blocking mode, lets an interrupt close the channel. Returns that mode. */
    private boolean enter(ReentrantLock lock) {
        lock.lock();
        boolean blocking = isBlocking();
        if (blocking) {
            begin();
        }
        return blocking;
    }

    private void leave(ReentrantLock lock, boolean blocking, boolean completed) throws AsynchronousCloseException {
        lock.unlock();
        if (blocking) {
            end(completed);
        }
    }

    private void leaveWrite(boolean blocking, boolean completed) throws AsynchronousCloseException {
        leave(writeLock, blocking, completed);
        if (!completed && outputShut) {
            throw new AsynchronousCloseException();
        }
    }

    void closeWithCarrier() throws IOException {
        if (state.kernel().hasLostCarrier()) {
            close();
        }
    }

    void checkBlocking() {
        if (!isBlocking()) {
            throw new IllegalBlockingModeException();
        }
    }

    @Override
    public SocketChannel bind(@Nullable SocketAddress local) throws IOException {
        state.bind(local);
        return this;
    }

    @Override
    public boolean connect(SocketAddress remote) throws IOException {
        return connect(remote, Deadline.NEVER);
    }

    boolean connect(SocketAddress remote, long timeoutNanos) throws IOException {
        Deadline deadline = Deadline.after(timeoutNanos);
        state.startConnect(state.kernel().checkRemote(remote), timeoutNanos);
        return isBlocking() && finishConnect(deadline);
    }

    @Override
    public boolean finishConnect() throws IOException {
        return isConnected() || finishConnect(Deadline.after(Deadline.NEVER));
    }

    private boolean finishConnect(Deadline deadline) throws IOException {
        checkOpen();
        boolean connected = false;
        try {
            boolean blocking = enter(readLock);
            try {
                connected = state.finishConnect(deadline);
                return connected;
            } finally {
                leave(readLock, blocking, connected);
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public boolean isConnected() {
        return state.isConnected();
    }

    @Override
    public boolean isConnectionPending() {
        return state.isPending();
    }

    @Override
    public SocketChannel shutdownInput() throws IOException {
        SocketLink link = state.link();
        inputShut = true;
        if (link != null) {
            link.shutdownInput();
        } else {
            state.carrier().shutdownInput();
        }
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() throws IOException {
        SocketLink link = state.link();
        outputShut = true;
        if (link != null) {
            link.shutdownOutput();
        } else {
            state.carrier().shutdownOutput();
        }
        return this;
    }

    boolean isInputShut() {
        return inputShut;
    }

    boolean isOutputShut() {
        return outputShut;
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        checkOpen();
        return state.local();
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() throws IOException {
        checkOpen();
        return state.remote();
    }

    @Override
    public <T> SocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        state.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return state.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return state.options().supported();
    }

    @Override
    public Socket socket() {
        return Objects.requireNonNull(adaptor.updateAndGet(known -> known != null ? known : SocketAdaptor.of(this)));
    }

    @Override
    protected void implConfigureBlocking(boolean block) throws IOException {
        state.kernel().setBlocking(block);
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        state.close(isRegistered());
    }

    private void checkOpen() throws ClosedChannelException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    @Override
    public String toString() {
        if (!isOpen()) {
            return "java.nio.channels.SocketChannel[closed]";
        }
        String phase = isConnected() ? "connected" : isConnectionPending() ? "connection-pending" : "unconnected";
        return "java.nio.channels.SocketChannel[" + phase + (inputShut ? " ishut" : "") + (outputShut ? " oshut" : "")
                + (state.local() == null ? "" : " local=" + state.local())
                + (state.remote() == null ? "" : " remote=" + state.remote()) + "]";
    }
}
