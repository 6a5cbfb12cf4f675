package weft.device.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import weft.device.ControlSocket;

/** A {@link ControlSocket} on a JDK channel. */
final class SystemSocket implements ControlSocket {
    private final SystemHost host;
    private final SocketChannel channel;
    private final InetSocketAddress remote;
    private InetSocketAddress local = new InetSocketAddress(0);
    private boolean connected;
    private boolean readable;
    private boolean writable;
    private Runnable onReady = () -> {};

    private SystemSocket(SystemHost host, SocketChannel channel, InetSocketAddress remote) throws IOException {
        this.host = host;
        this.channel = channel;
        this.remote = remote;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                .setOption(StandardSocketOptions.SO_KEEPALIVE, true)
                .configureBlocking(false);
    }

    static SystemSocket connect(SystemHost host, InetSocketAddress remote) throws IOException {
        SocketChannel channel = PlatformChannels.provider().openSocketChannel();
        try {
            SystemSocket socket = new SystemSocket(host, channel, remote);
            if (channel.connect(remote)) {
                socket.onConnected();
            }
            return socket;
        } catch (IOException | RuntimeException e) {
            SystemHost.closeQuietly(channel);
            throw e;
        }
    }

    static SystemSocket accepted(SystemHost host, SocketChannel channel) throws IOException {
        try {
            SystemSocket socket = new SystemSocket(host, channel, (InetSocketAddress) channel.getRemoteAddress());
            socket.onConnected();
            return socket;
        } catch (IOException | RuntimeException e) {
            SystemHost.closeQuietly(channel);
            throw e;
        }
    }

    private void onConnected() throws IOException {
        local = (InetSocketAddress) channel.getLocalAddress();
        connected = true;
    }

    @Override
    public void watch(boolean readable, boolean writable, Runnable onReady) {
        this.readable = readable;
        this.writable = writable;
        this.onReady = onReady;
        int operations = connected
                ? (readable ? SelectionKey.OP_READ : 0) | (writable ? SelectionKey.OP_WRITE : 0)
                : readable || writable ? SelectionKey.OP_CONNECT : 0;
        try {
            host.watch(channel, operations, onReady);
        } catch (IOException | CancelledKeyException _) {
            // Closed: there is nothing left to watch.
        }
    }

    @Override
    public boolean finishConnect() throws IOException {
        if (!connected && channel.finishConnect()) {
            onConnected();
            watch(readable, writable, onReady);
        }
        return connected;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        return channel.read(target);
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        return channel.write(source);
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public void close() {
        host.release(channel);
    }
}
