package weft.sockets.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketOptions;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A socket channel seen as a {@link Socket}. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized")
final class SocketAdaptor extends Socket {
    private final WeftSocketChannel channel;
    private final Socket kernel;
    private final ChannelOptions options;

    private SocketAdaptor(WeftSocketChannel channel, ChannelOptions options) throws SocketException {
        super(options);
        this.channel = channel;
        this.kernel = channel.kernel().socket();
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
        channel.connect(remote, timeoutMillis);
    }

    @Override
    public void bind(@Nullable SocketAddress local) throws IOException {
        kernel.bind(local);
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return kernel.getInetAddress();
    }

    @Override
    public InetAddress getLocalAddress() {
        return kernel.getLocalAddress();
    }

    @Override
    public int getPort() {
        return kernel.getPort();
    }

    @Override
    public int getLocalPort() {
        return kernel.getLocalPort();
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return kernel.getRemoteSocketAddress();
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return kernel.getLocalSocketAddress();
    }

    @Override
    public SocketChannel getChannel() {
        return channel;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        return new AdaptorStreams.Input(channel, kernel.getInputStream(), options);
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        return new AdaptorStreams.Output(channel, kernel.getOutputStream());
    }

    @Override
    public void setSoLinger(boolean on, int seconds) throws SocketException {
        options.setOption(SocketOptions.SO_LINGER, on ? seconds : -1);
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        channel.connection().sendUrgentData(data);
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
        return kernel.isBound();
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public boolean isInputShutdown() {
        return kernel.isInputShutdown();
    }

    @Override
    public boolean isOutputShutdown() {
        return kernel.isOutputShutdown();
    }

    @Override
    public String toString() {
        return kernel.toString();
    }
}
