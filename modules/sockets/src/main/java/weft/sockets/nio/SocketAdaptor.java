package weft.sockets.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketOptions;
import java.net.UnknownHostException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;

/** A socket channel seen as a {@link Socket}. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized")
final class SocketAdaptor extends Socket {
    private final WeftSocketChannel channel;
    private final ChannelState state;
    private final ChannelOptions options;

    private SocketAdaptor(WeftSocketChannel channel, ChannelOptions options) throws SocketException {
        super(options);
        this.channel = channel;
        this.state = channel.state();
        this.options = options;
    }

    static Socket of(WeftSocketChannel channel) {
        try {
            return new SocketAdaptor(channel, new ChannelOptions(channel));
        } catch (SocketException declaredOnly) {
            throw new AssertionError(declaredOnly);
        }
    }

    @Override
    public void connect(SocketAddress remote, int timeoutMillis) throws IOException {
        if (remote == null) {
            throw new IllegalArgumentException("connect: The address can't be null");
        }
        if (remote instanceof InetSocketAddress address && address.isUnresolved()) {
            if (isClosed() || isConnected()) {
                throw new SocketException(isClosed() ? "Socket is closed" : "Already connected");
            }
            close();
            throw new UnknownHostException(remote.toString());
        }
        if (timeoutMillis < 0) {
            throw new IllegalArgumentException("connect: timeout can't be negative");
        }
        channel.checkBlocking();
        if (isClosed()) {
            throw new AsynchronousCloseException();
        }
        ChannelOptions.translate(() -> channel.connect(remote, Deadline.nanosOf(timeoutMillis)));
    }

    @Override
    public void bind(@Nullable SocketAddress local) throws IOException {
        ChannelOptions.translate(() -> channel.bind(local));
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress remote = state.remote();
        return remote == null ? null : remote.getAddress();
    }

    @Override
    public InetAddress getLocalAddress() {
        InetSocketAddress local = state.local();
        return (local == null || isClosed() ? new InetSocketAddress(0) : local).getAddress();
    }

    @Override
    public int getPort() {
        InetSocketAddress remote = state.remote();
        return remote == null ? 0 : remote.getPort();
    }

    @Override
    public int getLocalPort() {
        InetSocketAddress local = state.local();
        return local == null ? -1 : local.getPort();
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return state.remote();
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return state.local();
    }

    @Override
    public SocketChannel getChannel() {
        return channel;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        checkUsable(isInputShutdown(), "input");
        return new AdaptorStreams.Input(channel, options);
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        checkUsable(isOutputShutdown(), "output");
        return new AdaptorStreams.Output(channel);
    }

    private void checkUsable(boolean shut, String direction) throws SocketException {
        if (!isConnected()) {
            throw new SocketException(isClosed() ? "Socket is closed" : "Socket is not connected");
        }
        if (shut) {
            throw new SocketException("Socket " + direction + " is shutdown");
        }
    }

    @Override
    public void setSoLinger(boolean on, int seconds) throws SocketException {
        options.setOption(SocketOptions.SO_LINGER, on ? seconds : -1);
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        SocketLink link = state.link();
        if (link != null) {
            link.probe();
        } else {
            state.carrier().socket().sendUrgentData(data);
        }
    }

    @Override
    public <T> Socket setOption(SocketOption<T> option, T value) throws IOException {
        channel.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return channel.getOption(option);
    }

    @Override
    public void shutdownInput() throws IOException {
        ChannelOptions.translate(channel::shutdownInput);
    }

    @Override
    public void shutdownOutput() throws IOException {
        ChannelOptions.translate(channel::shutdownOutput);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public boolean isConnected() {
        return channel.isConnected();
    }

    @Override
    public boolean isBound() {
        return state.local() != null;
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public boolean isInputShutdown() {
        return channel.isInputShut();
    }

    @Override
    public boolean isOutputShutdown() {
        return channel.isOutputShut();
    }

    @Override
    public String toString() {
        return isConnected()
                ? "Socket[addr=" + getInetAddress() + ",port=" + getPort() + ",localport=" + getLocalPort() + "]"
                : "Socket[unconnected]";
    }
}
