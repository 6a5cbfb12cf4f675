package weft.device.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import org.jspecify.annotations.Nullable;
import weft.device.ControlDatagrams;

/** {@link ControlDatagrams} on a JDK channel. */
record SystemDatagrams(SystemHost host, DatagramChannel channel, InetSocketAddress address)
        implements ControlDatagrams {
    static SystemDatagrams open(SystemHost host, InetSocketAddress local, Runnable onReady) throws IOException {
        DatagramChannel channel = DatagramChannel.open();
        return SystemHost.setUp(channel, () -> {
            channel.bind(local);
            int port = ((InetSocketAddress) channel.getLocalAddress()).getPort();
            host.register(channel, SelectionKey.OP_READ, onReady);
            return new SystemDatagrams(host, channel, new InetSocketAddress(local.getAddress(), port));
        });
    }

    @Override
    public boolean send(ByteBuffer source, InetSocketAddress target) throws IOException {
        channel.send(source, target);
        return !source.hasRemaining();
    }

    @Override
    public @Nullable InetSocketAddress receive(ByteBuffer target) throws IOException {
        return (InetSocketAddress) channel.receive(target);
    }

    @Override
    public long dropped() {
        return UdpDrops.at(address);
    }

    @Override
    public void close() {
        host.loop.releaseNow(channel);
    }
}
