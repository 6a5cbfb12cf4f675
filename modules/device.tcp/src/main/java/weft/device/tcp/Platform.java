package weft.device.tcp;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.ProtocolFamily;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;
import weft.device.Host;

/**
 * The one place where this device gets channels and selectors. They must be the operating system's, even in a program
 * whose own sockets have been put on Weft.
 */
final class Platform {
    private Platform() {}

    private static SelectorProvider provider() throws IOException {
        return Host.platformChannels();
    }

    static Selector selector() throws IOException {
        return provider().openSelector();
    }

    static SocketChannel socket(InetAddress peer) throws IOException {
        try {
            return provider().openSocketChannel(family(peer));
        } catch (UnsupportedOperationException e) {
            throw noIpv6(e);
        }
    }

    static ServerSocketChannel serverSocket(InetAddress local) throws IOException {
        try {
            return provider().openServerSocketChannel(family(local));
        } catch (UnsupportedOperationException e) {
            throw noIpv6(e);
        }
    }

    static DatagramChannel datagramSocket(InetAddress local) throws IOException {
        try {
            return provider().openDatagramChannel(family(local));
        } catch (UnsupportedOperationException e) {
            throw noIpv6(e);
        }
    }

    private static ProtocolFamily family(InetAddress address) {
        return address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6;
    }

    private static IOException noIpv6(Exception cause) {
        return new SocketException("IPv6 is not available", cause);
    }

    /** Makes a connection non-blocking and prompt, and has the kernel notice within the timeout if it is cut while idle. */
    static void configure(SocketChannel channel, Duration timeout) throws IOException {
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        if (channel.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            int seconds = (int) timeout.toSeconds();
            int idle = Math.max(1, seconds / 2);
            int interval = Math.max(1, seconds / 10);
            channel.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, idle)
                    .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, interval)
                    .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, Math.max(1, (seconds - idle) / interval - 1));
        }
    }
}
