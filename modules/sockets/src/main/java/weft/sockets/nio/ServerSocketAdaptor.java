package weft.sockets.nio;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.ServerSocketChannel;
import org.jspecify.annotations.Nullable;

/** A server socket channel seen as a {@link ServerSocket}. */
final class ServerSocketAdaptor extends ServerSocket {
    private final WeftServerSocketChannel channel;
    private final ServerSocket kernel;
    private final ChannelOptions options;

    private ServerSocketAdaptor(WeftServerSocketChannel channel, ChannelOptions options) {
        super(options);
        this.channel = channel;
        this.kernel = channel.kernel().socket();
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
        return channel.accept(options.timeoutMillis()).socket();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return kernel.getInetAddress();
    }

    @Override
    public int getLocalPort() {
        return kernel.getLocalPort();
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
        return kernel.isBound();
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
        return kernel.toString();
    }
}
