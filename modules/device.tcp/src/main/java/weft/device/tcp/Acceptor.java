package weft.device.tcp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Tasks;
import weft.base.concurrent.Timers;
import weft.device.ConnectionListener;
import weft.device.DeviceException;

/** A listening socket that hands over connections once they have sent a well-formed request, if their user is allowed. */
final class Acceptor implements ConnectionListener {
    /** The most connections that may be waiting to send their request. */
    static final int MAX_UNHEARD = 1024;

    private static final int ACCEPTS_PER_ROUND = 64;
    private static final long GRACE_NANOS = 1_000_000_000;
    private static final long PAUSE_NANOS = 50_000_000;

    private final TcpDevice device;
    private final EventLoop loop;
    private final ServerSocketChannel channel;
    private final InetSocketAddress address;
    private final BiConsumer<Handshake, Greeting> onRequest;
    private final Runnable onReady = this::acceptSome;

    /** Oldest first. Only the event loop's thread uses it. */
    private final LinkedHashMap<Handshake, Wait> unheard = new LinkedHashMap<>();

    private record Wait(long since, Timers.Entry deadline) {}

    Acceptor(TcpDevice device, InetSocketAddress local, BiConsumer<Handshake, Greeting> onRequest)
            throws DeviceException {
        this.device = device;
        this.onRequest = onRequest;
        loop = device.loop();
        ServerSocketChannel opened = null;
        try {
            opened = Platform.serverSocket(local.getAddress());
            opened.bind(local, Integer.MAX_VALUE).configureBlocking(false); // The kernel lowers it to its own limit.
            address =
                    new InetSocketAddress(local.getAddress(), ((InetSocketAddress) opened.getLocalAddress()).getPort());
        } catch (IOException e) {
            Tasks.closeQuietly(opened);
            throw Failures.ofBind(local, e);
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
            if (unheard.size() >= MAX_UNHEARD && !evictOldest()) {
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
        Handshake handshake;
        try {
            handshake = Handshake.accepted(device, loop, accepted);
        } catch (IOException _) {
            Tasks.closeQuietly(accepted);
            return;
        }
        Timers.Entry deadline = loop.schedule(device.timeout().toNanos(), () -> drop(handshake));
        unheard.put(handshake, new Wait(System.nanoTime(), deadline));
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

    private void handOver(Handshake handshake, Greeting request) {
        if (channel.isOpen()) {
            onRequest.accept(handshake, request);
        } else {
            handshake.close();
        }
    }

    /** Silent connections make way for new ones, but those of a burst get a moment to speak. */
    private boolean evictOldest() {
        Map.Entry<Handshake, Wait> oldest = unheard.firstEntry();
        if (oldest == null || System.nanoTime() - oldest.getValue().since() < GRACE_NANOS) {
            return false;
        }
        drop(oldest.getKey());
        return true;
    }

    private void drop(Handshake handshake) {
        forget(handshake);
        handshake.close();
    }

    private boolean forget(Handshake handshake) {
        Wait wait = unheard.remove(handshake);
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
        loop.execute(() -> List.copyOf(unheard.keySet()).forEach(this::drop));
    }
}
