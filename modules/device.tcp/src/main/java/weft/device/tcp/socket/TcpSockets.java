package weft.device.tcp.socket;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.ProtocolFamily;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.PlatformChannels;
import weft.base.concurrent.Timers;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.internal.PeerUsers;
import weft.device.tcp.wire.SocketBuffers;

/**
 * Opens and closes one device's sockets, and owns what they share: the settings, the buffers and the event loop. The
 * loop runs handshakes, timers and lingering closes, and watches the sockets of armed queues. It carries no data while
 * a thread polls. Thread-safe.
 */
public final class TcpSockets {
    private static final long CLOSE_NANOS = 2_000_000_000;

    public final Duration timeout;
    public final boolean wantsCrc;
    final AllowedUsers users;
    public final SocketBuffers buffers = new SocketBuffers();
    public final EventLoop loop = new EventLoop("weft-tcp");
    final PeerUsers peerUsers = new PeerUsers(loop::schedule);

    private volatile boolean started;
    private volatile boolean closed;
    private int lingering;

    /** One of {@link SelectorProvider}'s methods that open a channel. */
    public interface Opener<T> {
        T open(SelectorProvider provider, ProtocolFamily family) throws IOException;
    }

    public TcpSockets(Duration timeout, boolean wantsCrc, AllowedUsers users) {
        this.timeout = timeout;
        this.wantsCrc = wantsCrc;
        this.users = users;
    }

    /** Opens a channel of the operating system, even in a program whose own sockets run on Weft. */
    public static <T> T open(Opener<T> opener, InetAddress address) throws IOException {
        try {
            return opener.open(
                    PlatformChannels.provider(),
                    address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        } catch (UnsupportedOperationException e) {
            throw new SocketException("IPv6 is not available", e);
        }
    }

    /**
     * Makes a connection non-blocking, turns off Nagle's delay, and sets keepalive to notice a cut link within the
     * timeout.
     */
    void configure(SocketChannel channel) throws IOException {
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

    public void checkOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the tcp device has been closed");
        }
    }

    /** Starts the event loop if need be. Call it before opening a socket. */
    public synchronized void start() throws DeviceException {
        checkOpen();
        try {
            loop.start();
        } catch (IOException e) {
            throw TcpFailures.outOfDescriptors("cannot start the tcp device: ", e);
        }
        started = true;
    }

    public boolean isStarted() {
        return started;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Sends a connection's last bytes and closes it, in the background. */
    public void linger(SocketChannel channel, ByteBuffer lastBytes, boolean patiently, Runnable onEnd) {
        synchronized (this) {
            lingering++;
        }
        new LingeringClose(channel, lastBytes, onEnd).start(patiently ? timeout.toNanos() : 0);
    }

    private synchronized void onLingered() {
        if (--lingering == 0) {
            notifyAll();
        }
    }

    /** Refuses new sockets from now on. Returns false if that had been done already. */
    public synchronized boolean beginClose() {
        boolean first = !closed;
        closed = true;
        return first;
    }

    /** Gives lingering connections a moment to finish, and ends the event loop. */
    public void finishClose() {
        if (!loop.isCurrentThread()) {
            awaitLingering();
        }
        loop.close();
    }

    private synchronized void awaitLingering() {
        long end = System.nanoTime() + CLOSE_NANOS;
        try {
            for (long left = CLOSE_NANOS; lingering > 0 && left > 0; left = end - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Ends a connection in the background: sends the last bytes, then reads and drops until the peer closes too. Closing at
     * once would answer the peer's next byte with a reset, which can destroy what we sent last.
     */
    private final class LingeringClose implements Runnable {
        private final SocketChannel channel;
        private final ByteBuffer lastBytes;
        private final Runnable onEnd;
        private Timers.@Nullable Entry deadline;
        private boolean shut;

        LingeringClose(SocketChannel channel, ByteBuffer lastBytes, Runnable onEnd) {
            this.channel = channel;
            this.lastBytes = lastBytes;
            this.onEnd = onEnd;
        }

        /** The first write is the caller's, so that the last bytes leave even if the process exits at once. */
        void start(long nanos) {
            try {
                write();
            } catch (IOException _) {
                // The event loop meets the same failure.
            }
            loop.execute(() -> {
                deadline = loop.schedule(nanos, this::end);
                run();
            });
        }

        @Override
        public void run() {
            try {
                write();
                if (discardInput()) {
                    loop.watch(channel, SelectionKey.OP_READ | (shut ? 0 : SelectionKey.OP_WRITE), this);
                    return;
                }
            } catch (IOException _) {
                // The peer has gone, which is what we were waiting for.
            }
            end();
        }

        private void write() throws IOException {
            if (lastBytes.hasRemaining()) {
                channel.write(lastBytes);
            }
            if (!shut && !lastBytes.hasRemaining()) {
                channel.shutdownOutput();
                shut = true;
            }
        }

        private boolean discardInput() throws IOException {
            SocketBuffers.Buffer buffer = buffers.take();
            try {
                return channel.read(buffer.window(0, SocketBuffers.SIZE)) >= 0;
            } finally {
                buffers.give(buffer);
            }
        }

        private void end() {
            if (deadline != null) {
                deadline.cancel();
                deadline = null;
                loop.release(channel);
                onLingered();
                onEnd.run();
            }
        }
    }
}
