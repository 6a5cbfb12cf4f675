package weft.sockets.nio;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Deadline;

/** A server socket channel seen as a {@link ServerSocket}. */
final class ServerSocketAdaptor extends ServerSocket {
    private final WeftServerSocketChannel channel;
    private final ChannelOptions options;

    private ServerSocketAdaptor(WeftServerSocketChannel channel, ChannelOptions options) {
        super(options);
        this.channel = channel;
        this.options = options;
    }

    static ServerSocket of(WeftServerSocketChannel channel) {
        return new ServerSocketAdaptor(channel, new ChannelOptions(channel));
    }

    @Override
    public void bind(@Nullable SocketAddress local, int backlog) throws IOException {
        ChannelOptions.translate(() -> channel.bind(local == null ? new InetSocketAddress(0) : local, backlog));
    }

    @Override
    public Socket accept() throws IOException {
        long timeoutNanos = options.timeoutNanos();
        if (timeoutNanos != Deadline.NEVER && !channel.isBlocking()) {
            throw new IllegalBlockingModeException();
        }
        try {
            SocketChannel accepted = channel.accept(timeoutNanos);
            if (accepted == null) {
                throw new IllegalBlockingModeException();
            }
            return accepted.socket();
        } catch (NotYetBoundException e) {
            throw new SocketException("Socket is not bound yet", e);
        }
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress local = channel.local();
        return local == null ? null : local.getAddress();
    }

    @Override
    public int getLocalPort() {
        InetSocketAddress local = channel.local();
        return local == null ? -1 : local.getPort();
    }

    @Override
    public ServerSocketChannel getChannel() {
        return channel;
    }

    @Override
    public <T> ServerSocket setOption(SocketOption<T> option, T value) throws IOException {
        channel.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return channel.getOption(option);
    }

    @Override
    public boolean isBound() {
        return channel.local() != null;
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public String toString() {
        return isBound()
                ? "ServerSocket[addr=" + getInetAddress() + ",localport=" + getLocalPort() + "]"
                : "ServerSocket[unbound]";
    }
}
