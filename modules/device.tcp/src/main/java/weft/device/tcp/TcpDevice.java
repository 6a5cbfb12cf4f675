package weft.device.tcp;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.device.Adapter;
import weft.device.AllowedUsers;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.internal.Addresses;
import weft.device.internal.PeerUsers;

/** The open device, and what its connections share. */
final class TcpDevice implements Device {
    static final int PAIR_NUMBER_MASK = 0xff_ffff;

    /** Each costs two descriptors, and a program may have a queue for every connection. */
    private static final int NAP_SELECTORS = 64;

    private static final long CLOSE_NANOS = 2_000_000_000;
    private static final long FREE_DELAY_NANOS = 10_000_000;

    private final Host host;
    private final Duration timeout;
    private final boolean wantsCrc;
    private final AllowedUsers users;
    private final Buffers buffers = new Buffers();
    private final Semaphore napSelectors = new Semaphore(NAP_SELECTORS);
    private final Map<InetAddress, TcpAdapter> adapters = new ConcurrentHashMap<>();
    private final Queue<Arena> unfreed = new ConcurrentLinkedQueue<>();
    private volatile @Nullable EventLoop loop;
    private final PeerUsers peerUsers =
            new PeerUsers((nanos, task) -> Objects.requireNonNull(loop).schedule(nanos, task));
    private volatile boolean closed;
    private int lingering;

    TcpDevice(Host host, Duration timeout, boolean wantsCrc, AllowedUsers users) {
        this.host = host;
        this.timeout = timeout;
        this.wantsCrc = wantsCrc;
        this.users = users;
    }

    @Override
    public String name() {
        return TcpProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        return !peer.isMulticastAddress();
    }

    @Override
    public Adapter adapter(InetAddress local) throws DeviceException {
        checkOpen();
        Addresses.requireLocal(local);
        return adapterAt(local.isAnyLocalAddress() ? TcpAdapter.preferredAddress() : local);
    }

    TcpAdapter adapterAt(InetAddress local) {
        return adapters.computeIfAbsent(local, address -> new TcpAdapter(this, address));
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        return new Acceptor(this, checkResolved(local), (handshake, request) -> {
            ConnectionId id = new TcpConnectionId(this, handshake, request);
            host.execute(() -> onRequest.accept(id));
        });
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        return new TcpConnectionId(this, checkResolved(remote), handler);
    }

    private static InetSocketAddress checkResolved(InetSocketAddress address) throws DeviceException {
        if (address.isUnresolved()) {
            throw new DeviceException(
                    Fault.BAD_ADDRESS, "cannot use " + Addresses.text(address) + ": the name is unknown");
        }
        return address;
    }

    private void checkOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the tcp device has been closed");
        }
    }

    Host host() {
        return host;
    }

    Duration timeout() {
        return timeout;
    }

    boolean wantsCrc() {
        return wantsCrc;
    }

    AllowedUsers users() {
        return users;
    }

    Buffers buffers() {
        return buffers;
    }

    Semaphore napSelectors() {
        return napSelectors;
    }

    /** Never 0 or 1, nor all ones, which InfiniBand reserves and protocols may test for. */
    int randomPairNumber() {
        return 2 + Math.floorMod(host.randomLong(), PAIR_NUMBER_MASK - 2);
    }

    synchronized EventLoop loop() throws DeviceException {
        checkOpen();
        EventLoop running = loop;
        if (running == null) {
            try {
                running = new EventLoop("weft-tcp");
                running.start();
            } catch (IOException e) {
                throw Failures.outOfDescriptors("cannot start the tcp device: ", e);
            }
            loop = running;
        }
        return running;
    }

    /** Runs a task on a thread that holds no lock. */
    void runSoon(Runnable task) {
        EventLoop running = loop;
        if (running != null) {
            running.execute(task);
        } else {
            host.execute(task);
        }
    }

    /** Closing a shared arena stops every thread for a moment, so it is kept off the caller's path, and batched. */
    void free(Arena arena) {
        unfreed.add(arena);
        EventLoop running = loop;
        if (running == null || closed) {
            freeArenas();
        } else {
            running.schedule(FREE_DELAY_NANOS, this::freeArenas);
        }
    }

    private void freeArenas() {
        for (Arena arena = unfreed.poll(); arena != null; arena = unfreed.poll()) {
            try {
                arena.close();
            } catch (IllegalStateException _) {
                unfreed.add(arena); // A system call is using it.
                if (!closed) {
                    host.schedule(FREE_DELAY_NANOS, this::freeArenas);
                }
                return;
            }
        }
    }

    /** Sends a connection's last bytes and closes it, in the background. */
    void linger(SocketChannel channel, ByteBuffer farewell, boolean patiently, Runnable onEnd) {
        synchronized (this) {
            lingering++;
        }
        new Linger(Objects.requireNonNull(loop), channel, farewell, buffers, () -> {
                    onLingered();
                    onEnd.run();
                })
                .start(patiently ? timeout.toNanos() : 0);
    }

    private synchronized void onLingered() {
        if (--lingering == 0) {
            notifyAll();
        }
    }

    PeerUsers peerUsers() {
        return peerUsers;
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        adapters.values().forEach(TcpAdapter::close);
        EventLoop running = loop;
        if (running != null) {
            if (!running.isCurrentThread()) {
                awaitLingering();
            }
            running.close();
        }
        freeArenas();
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
}
