package weft.device.tcp.socket;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Tasks;
import weft.base.concurrent.Timers;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.tcp.wire.MpaFrame;

/** A listening socket that hands over each connection of an allowed user once it has sent a valid request. */
public final class TcpAcceptor implements ConnectionListener {
    /** The most connections that may be waiting to send their request. */
    public static final int MAX_AWAITING_REQUEST = 1024;

    private static final int ACCEPTS_PER_ROUND = 64;
    private static final long GRACE_NANOS = 1_000_000_000;
    private static final long PAUSE_NANOS = 50_000_000;

    private final TcpSockets sockets;
    private final EventLoop loop;
    private final ServerSocketChannel channel;
    private final InetSocketAddress address;
    private final BiConsumer<MpaHandshake, MpaFrame> onRequest;
    private final Runnable onReady = this::acceptSome;

    /** The connections that have sent no request yet, oldest first. Only the event loop uses the map. */
    private final LinkedHashMap<MpaHandshake, Wait> awaitingRequest = new LinkedHashMap<>();

    private record Wait(long since, Timers.Entry deadline) {}

    public TcpAcceptor(TcpSockets sockets, InetSocketAddress local, BiConsumer<MpaHandshake, MpaFrame> onRequest)
            throws DeviceException {
        this.sockets = sockets;
        this.onRequest = onRequest;
        loop = sockets.loop;
        sockets.start();
        ServerSocketChannel opened = null;
        try {
            opened = TcpSockets.open(SelectorProvider::openServerSocketChannel, local.getAddress());
            opened.bind(local, Integer.MAX_VALUE).configureBlocking(false); // The kernel lowers it to its own limit.
            address =
                    new InetSocketAddress(local.getAddress(), ((InetSocketAddress) opened.getLocalAddress()).getPort());
        } catch (IOException e) {
            Tasks.closeQuietly(opened);
            throw TcpFailures.ofBind(local, e);
        }
        channel = opened;
        resume();
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    private void acceptSome() {
        for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
            if (awaitingRequest.size() >= MAX_AWAITING_REQUEST && !evictOldest()) {
                pause();
                return;
            }
            SocketChannel accepted;
            try {
                accepted = channel.accept();
            } catch (IOException _) {
                evictOldest(); // Most likely descriptors have run out.
                pause();
                return;
            }
            if (accepted == null) {
                return;
            }
            admit(accepted);
        }
    }

    private void admit(SocketChannel accepted) {
        MpaHandshake handshake;
        try {
            handshake = MpaHandshake.accepted(sockets, accepted);
        } catch (IOException _) {
            Tasks.closeQuietly(accepted);
            return;
        }
        Timers.Entry deadline = loop.schedule(sockets.timeout.toNanos(), () -> drop(handshake));
        awaitingRequest.put(handshake, new Wait(System.nanoTime(), deadline));
        handshake.awaitRequest(
                request -> {
                    if (forget(handshake)) {
                        handshake.checkCaller(request, () -> handOver(handshake, request));
                    } else {
                        handshake.close();
                    }
                },
                _ -> drop(handshake));
    }

    private void handOver(MpaHandshake handshake, MpaFrame request) {
        if (channel.isOpen()) {
            onRequest.accept(handshake, request);
        } else {
            handshake.close();
        }
    }

    /** Drops the oldest silent connection to make room, unless it is so new that it may belong to a burst. */
    private boolean evictOldest() {
        Map.Entry<MpaHandshake, Wait> oldest = awaitingRequest.firstEntry();
        if (oldest == null || System.nanoTime() - oldest.getValue().since() < GRACE_NANOS) {
            return false;
        }
        drop(oldest.getKey());
        return true;
    }

    private void drop(MpaHandshake handshake) {
        forget(handshake);
        handshake.close();
    }

    private boolean forget(MpaHandshake handshake) {
        Wait wait = awaitingRequest.remove(handshake);
        if (wait != null) {
            wait.deadline().cancel();
        }
        return wait != null;
    }

    private void pause() {
        loop.watch(channel, 0, onReady);
        loop.schedule(PAUSE_NANOS, this::resume);
    }

    private void resume() {
        loop.watch(channel, SelectionKey.OP_ACCEPT, onReady);
    }

    @Override
    public void close() {
        loop.releaseNow(channel);
        loop.execute(() -> List.copyOf(awaitingRequest.keySet()).forEach(this::drop));
    }
}
