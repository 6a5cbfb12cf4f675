package weft.device.shm;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.AllowedUsers;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Limits;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.WorkQueue;
import weft.device.internal.Addresses;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;

/** An open shared-memory device, which is also its one adapter. Its one thread starts with its first socket. */
final class ShmDevice implements Device, Adapter {
    static final int MTU = 4096;

    private static final int QUEUE_DEPTH = 65536;
    private static final int READS = 16;
    private static final Limits LIMITS = new Limits(
            QUEUE_DEPTH,
            Entry.CARRIED,
            Entry.LONGEST_MESSAGE,
            MTU,
            READS,
            Message.PRIVATE_DATA,
            Message.PRIVATE_DATA,
            true,
            true,
            true);

    /** The link-local prefix. The rest of a GID is random, and names the device's sockets. */
    private static final long GID_PREFIX = 0xfe80L << 48;

    private static final int FIRST_NUMBER = 2;
    private static final int NUMBERS = (1 << 24) - 1 - FIRST_NUMBER;

    private final Host host;
    private final Names names;
    private final AllowedUsers users;
    private final long handshakeNanos;
    private final Arenas arenas;
    private final Switchboard switchboard = new Switchboard(this);
    private final Set<Dialler> retrying = ConcurrentHashMap.newKeySet();
    private final Set<Link> silent = ConcurrentHashMap.newKeySet();
    private long gid;
    private int numbered;
    private volatile @Nullable EpollThread thread;
    private @Nullable UnixMessage inbox;
    private volatile boolean closed;

    ShmDevice(Host host, Names names, AllowedUsers users, Duration handshakeTime) {
        this.host = host;
        this.names = names;
        this.users = users;
        handshakeNanos = handshakeTime.toNanos();
        arenas = new Arenas(host);
    }

    @Override
    public String name() {
        return ShmDeviceProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        return Addresses.isLocal(peer);
    }

    @Override
    public Adapter adapter(InetAddress local) throws DeviceException {
        requireOpen();
        Addresses.requireLocal(local);
        return this;
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        adapter(hostOf(local));
        return ShmListener.open(this, local, onRequest);
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        requireOpen();
        InetSocketAddress target = hostOf(remote).isAnyLocalAddress()
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), remote.getPort())
                : remote;
        return ShmConnectionId.resolve(this, target, handler);
    }

    @Override
    public Limits limits() {
        return LIMITS;
    }

    @Override
    public ProtectionDomain createDomain() throws DeviceException {
        requireOpen();
        return new Domain(this);
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException {
        requireOpen();
        return new Poller(guard, wakeUp);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        switchboard.close();
        EpollThread running = thread;
        if (running != null) {
            running.close();
        }
        retrying.forEach(this::retryNow);
        silent.forEach(Link::close);
        arenas.close();
    }

    Host host() {
        return host;
    }

    Names names() {
        return names;
    }

    AllowedUsers users() {
        return users;
    }

    Arenas arenas() {
        return arenas;
    }

    Switchboard switchboard() {
        return switchboard;
    }

    long handshakeNanos() {
        return handshakeNanos;
    }

    /** The incoming links that have not yet said what they want, and so have no other owner. */
    Set<Link> silentLinks() {
        return silent;
    }

    synchronized EpollThread thread() throws DeviceException {
        requireOpen();
        EpollThread running = thread;
        if (running == null) {
            try {
                running = EpollThread.start("weft-shm");
            } catch (SystemCallException e) {
                throw Failures.of("start the shm device's thread", e);
            }
            thread = running;
        }
        return running;
    }

    /** The buffer that the device's thread receives into. For that thread alone. */
    UnixMessage inbox() {
        if (inbox == null) {
            inbox = new UnixMessage(Arena.ofAuto(), Message.LONGEST);
        }
        return inbox;
    }

    void forget(int socket) {
        EpollThread running = thread;
        if (running != null) {
            running.forget(socket);
        }
    }

    void closeWatched(int socket) {
        forget(socket);
        Linux.close(socket);
    }

    /** Rings a source for a thread that may hold locks. */
    void ringLater(Source source) {
        host.execute(source::ring);
    }

    /** Runs a dialler again after a delay, or when the device closes, so that it can give up its descriptors. */
    void retry(Dialler dialler, long delayNanos) {
        retrying.add(dialler);
        host.schedule(delayNanos, () -> retryNow(dialler));
    }

    private void retryNow(Dialler dialler) {
        if (retrying.remove(dialler)) {
            dialler.run();
        }
    }

    synchronized QueuePairAddress nextAddress() {
        while (gid == 0) {
            gid = host.randomLong();
        }
        numbered = (numbered + 1) % NUMBERS;
        return address(gid, FIRST_NUMBER + numbered);
    }

    static QueuePairAddress address(long gid, int number) {
        return new QueuePairAddress(GID_PREFIX, gid, 0, number);
    }

    static void checkDepth(int depth) throws DeviceException {
        if (depth < 0 || depth > QUEUE_DEPTH) {
            throw new DeviceException(
                    Fault.NO_RESOURCES, "cannot create a queue of " + depth + " entries: the limit is " + QUEUE_DEPTH);
        }
    }

    private static InetAddress hostOf(InetSocketAddress address) throws DeviceException {
        if (address.isUnresolved()) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot use " + address + ": the name has not been looked up");
        }
        return address.getAddress();
    }

    private void requireOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the shm device has been closed");
        }
    }
}
