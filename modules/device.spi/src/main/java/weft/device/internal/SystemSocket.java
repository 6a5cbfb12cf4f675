package weft.device.internal;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.PlatformChannels;
import weft.device.ControlSocket;
import weft.device.Fault;
import weft.device.PeerUser;

/**
 * A {@link ControlSocket} on a JDK channel. A client that connects through a {@linkplain SocketFiles file} has port 0.
 */
final class SystemSocket implements ControlSocket {
    private final SystemHost host;
    private final SocketChannel channel;
    private final InetSocketAddress remote;
    private InetSocketAddress local = new InetSocketAddress(0);
    private @Nullable PeerUser peerUser;
    private boolean identifying;
    private boolean dialled;
    private boolean connected;
    private boolean readable;
    private boolean writable;
    private Runnable onReady = () -> {};

    private SystemSocket(SystemHost host, SocketChannel channel, InetSocketAddress remote) throws IOException {
        this.host = host;
        this.channel = channel;
        this.remote = remote;
        if (channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true)
                    .setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        }
        channel.configureBlocking(false);
    }

    static SystemSocket connect(SystemHost host, InetSocketAddress remote) throws IOException {
        return connect(host, PlatformChannels.provider().openSocketChannel(), remote, remote);
    }

    /** Tries a loopback address's files, and then TCP. */
    static SystemSocket connectNearby(SystemHost host, SocketFiles files, InetSocketAddress remote) throws IOException {
        for (Path file : files.find(remote)) {
            try {
                if (Files.exists(file)) {
                    SocketChannel channel = PlatformChannels.provider().openSocketChannel(StandardProtocolFamily.UNIX);
                    return connect(host, channel, UnixDomainSocketAddress.of(file), remote);
                }
            } catch (ConnectException _) {
                // A killed process left the file behind.
            }
        }
        try {
            return connect(host, remote);
        } catch (SocketException e) {
            // With no network at all, even loopback is down, and the files were the only place to listen.
            throw String.valueOf(e.getMessage()).contains("unreachable")
                    ? new ConnectException("Connection refused")
                    : e;
        }
    }

    private static SystemSocket connect(
            SystemHost host, SocketChannel channel, SocketAddress target, InetSocketAddress remote) throws IOException {
        return SystemHost.setUp(channel, () -> {
            SystemSocket socket = new SystemSocket(host, channel, remote);
            socket.dialled = true;
            if (channel.connect(target)) {
                socket.onConnected();
            }
            return socket;
        });
    }

    static SystemSocket accepted(SystemHost host, SocketChannel channel, InetSocketAddress listener)
            throws IOException {
        return SystemHost.setUp(channel, () -> {
            if (channel.getRemoteAddress() instanceof InetSocketAddress caller) {
                SystemSocket socket = new SystemSocket(host, channel, caller);
                socket.onConnected();
                return socket;
            }
            InetAddress here = listener.getAddress().isAnyLocalAddress()
                    ? InetAddress.getLoopbackAddress()
                    : listener.getAddress();
            SystemSocket socket = new SystemSocket(host, channel, new InetSocketAddress(here, 0));
            socket.local = new InetSocketAddress(here, listener.getPort());
            socket.connected = true;
            return socket;
        });
    }

    private void onConnected() throws IOException {
        local = channel.getLocalAddress() instanceof InetSocketAddress own
                ? own
                : new InetSocketAddress(remote.getAddress(), 0);
        connected = true;
    }

    @Override
    public synchronized void watch(boolean readable, boolean writable, Runnable onReady) {
        this.readable = readable;
        this.writable = writable;
        this.onReady = onReady;
        int operations = connected
                ? (readable ? SelectionKey.OP_READ : 0) | (writable ? SelectionKey.OP_WRITE : 0)
                : readable || writable ? SelectionKey.OP_CONNECT : 0;
        host.loop.watch(channel, identifying ? 0 : operations, onReady);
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
    public synchronized @Nullable PeerUser peerUser() {
        if (peerUser == null && !identifying) {
            peerUser = findPeerUser();
            if (peerUser == null) {
                identifying = true;
                watch(readable, writable, onReady);
            }
        }
        return peerUser;
    }

    private @Nullable PeerUser findPeerUser() {
        try {
            if (channel.getRemoteAddress() instanceof InetSocketAddress peer) {
                return host.peerUsers().find(local, peer, dialled, this::onIdentified);
            }
            // The JDK shows the number of a Unix user only as its hash code.
            return new PeerUser.Known(
                    channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().hashCode());
        } catch (IOException e) {
            return new PeerUser.Unknown(Fault.UNREACHABLE, "cannot check the peer's user: " + e.getMessage());
        }
    }

    private synchronized void onIdentified(PeerUser found) {
        peerUser = found;
        identifying = false;
        watch(readable, writable, onReady);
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
        host.loop.release(channel);
    }
}
