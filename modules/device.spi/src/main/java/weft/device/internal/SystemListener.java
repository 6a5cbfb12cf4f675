package weft.device.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.PlatformChannels;
import weft.device.ControlListener;
import weft.device.ControlSocket;

/** A {@link ControlListener} on a JDK channel. */
record SystemListener(SystemHost host, ServerSocketChannel channel, InetSocketAddress address, Runnable onReady)
        implements ControlListener {
    static SystemListener open(SystemHost host, InetSocketAddress local, Runnable onReady) throws IOException {
        ServerSocketChannel channel = PlatformChannels.provider().openServerSocketChannel();
        return SystemHost.setUp(channel, () -> {
            channel.bind(local, Integer.MAX_VALUE); // The kernel lowers it to its own limit.
            int port = ((InetSocketAddress) channel.getLocalAddress()).getPort();
            return on(host, channel, new InetSocketAddress(local.getAddress(), port), onReady);
        });
    }

    /** Takes over a channel that is bound to this address, or to a file that stands for it. */
    static SystemListener on(SystemHost host, ServerSocketChannel channel, InetSocketAddress address, Runnable onReady)
            throws IOException {
        host.register(channel, SelectionKey.OP_ACCEPT, onReady);
        return new SystemListener(host, channel, address, onReady);
    }

    @Override
    public @Nullable ControlSocket accept() throws IOException {
        SocketChannel accepted = channel.accept();
        return accepted == null ? null : SystemSocket.accepted(host, accepted, address);
    }

    @Override
    public void pause(boolean paused) {
        host.loop.watch(channel, paused ? 0 : SelectionKey.OP_ACCEPT, onReady);
    }

    @Override
    public void close() {
        host.loop.releaseNow(channel);
    }
}
