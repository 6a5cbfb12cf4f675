package weft.device.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Tasks;
import weft.base.concurrent.Timers;
import weft.device.ControlDatagrams;
import weft.device.ControlListener;
import weft.device.ControlSocket;
import weft.device.Host;

/** The real clock and network, with an event loop as the host's thread. */
public final class SystemHost implements Host {
    final EventLoop loop = new EventLoop("weft-fabric");
    private final @Nullable SocketFiles files;
    private @Nullable PeerUsers peerUsers;

    private record LoopTimer(Timers.Entry entry) implements Timer {
        @Override
        public void cancel() {
            entry.cancel();
        }
    }

    private static final class Entropy {
        static final SecureRandom SOURCE = new SecureRandom();
    }

    /** Creates a host whose control sockets are all TCP sockets. */
    public SystemHost() {
        this.files = null;
    }

    /** Creates a host that also listens in these files, and looks there first for a listener on loopback. */
    public SystemHost(SocketFiles files) {
        this.files = files;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public long epochMicros() {
        Instant now = Instant.now();
        return now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
    }

    @Override
    public long randomLong() {
        return Entropy.SOURCE.nextLong();
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(task);
    }

    @Override
    public Timer schedule(long delayNanos, Runnable task) {
        return new LoopTimer(loop.schedule(delayNanos, task));
    }

    @Override
    public Timer scheduleAgain(Timer spent, long delayNanos, Runnable task) {
        if (spent instanceof LoopTimer timer && timer.entry().runs(task)) {
            loop.reschedule(timer.entry(), delayNanos);
            return spent;
        }
        return schedule(delayNanos, task);
    }

    @Override
    public void park(long nanos) {
        LockSupport.parkNanos(this, nanos);
    }

    @Override
    public void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    public boolean realTime() {
        return true;
    }

    @Override
    public InetAddress lookUp(String name) throws UnknownHostException {
        return InetAddress.getAllByName(name)[0];
    }

    @Override
    public ControlListener listen(InetSocketAddress local, Runnable onReady) throws IOException {
        return files == null
                ? SystemListener.open(this, local, onReady)
                : TwinListener.open(this, files, local, onReady);
    }

    @Override
    public ControlSocket connect(InetSocketAddress remote) throws IOException {
        return files != null && remote.getAddress().isLoopbackAddress()
                ? SystemSocket.connectNearby(this, files, remote)
                : SystemSocket.connect(this, remote);
    }

    @Override
    public ControlDatagrams bind(InetSocketAddress local, Runnable onReady) throws IOException {
        return SystemDatagrams.open(this, local, onReady);
    }

    @Override
    public void close() {
        loop.close();
    }

    synchronized PeerUsers peerUsers() {
        if (peerUsers == null) {
            peerUsers = new PeerUsers(loop::schedule);
        }
        return peerUsers;
    }

    /** Makes a new channel non-blocking, and starts to watch it. */
    void register(SelectableChannel channel, int operations, Runnable onReady) throws IOException {
        if (!loop.watch(channel.configureBlocking(false), operations, onReady)) {
            throw new IOException("the fabric has been closed");
        }
    }

    /** Sets up a new channel, and closes it if that fails. The JDK's lack of IPv6 becomes a checked exception. */
    static <T> T setUp(SelectableChannel channel, SetUp<T> steps) throws IOException {
        try {
            return steps.run();
        } catch (UnsupportedAddressTypeException e) {
            Tasks.closeQuietly(channel);
            throw new IOException("IPv6 is not available; use an IPv4 address", e);
        } catch (IOException | RuntimeException e) {
            Tasks.closeQuietly(channel);
            throw e;
        }
    }

    interface SetUp<T> {
        T run() throws IOException;
    }
}
