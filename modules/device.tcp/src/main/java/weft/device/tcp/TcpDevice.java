package weft.device.tcp;

import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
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
import weft.device.WorkQueue;
import weft.device.internal.Addresses;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpPair;
import weft.device.tcp.queue.TcpWorkQueue;
import weft.device.tcp.socket.TcpAcceptor;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.stream.FrameReader;
import weft.device.tcp.wire.SocketBuffers;

/** The open device, and what its connections share. */
final class TcpDevice implements Device {
    /**
     * The most selectors kept only for waiting. Each costs two descriptors, and there may be a queue per connection.
     */
    private static final int WAIT_SELECTORS = 64;

    private static final long FREE_DELAY_NANOS = 10_000_000;

    final Host host;
    final TcpSockets sockets;
    private final Semaphore waitSelectors = new Semaphore(WAIT_SELECTORS);
    private final Map<InetAddress, TcpAdapter> adapters = new ConcurrentHashMap<>();
    private final Queue<Arena> unfreed = new ConcurrentLinkedQueue<>();

    TcpDevice(Host host, Duration timeout, boolean wantsCrc, AllowedUsers users) {
        this.host = host;
        sockets = new TcpSockets(timeout, wantsCrc, users);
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
        sockets.checkOpen();
        Addresses.requireLocal(local);
        return adapterAt(local.isAnyLocalAddress() ? preferredAddress() : local);
    }

    Adapter adapterAt(InetAddress local) {
        return adapters.computeIfAbsent(local, TcpAdapter::new);
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        return new TcpAcceptor(sockets, checkResolved(local), (handshake, request) -> {
            ConnectionId id = new TcpConnectionId(this, handshake, request);
            host.execute(() -> onRequest.accept(id));
        });
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        return TcpConnectionId.resolve(this, checkResolved(remote), handler);
    }

    private static InetSocketAddress checkResolved(InetSocketAddress address) throws DeviceException {
        if (address.isUnresolved()) {
            throw new DeviceException(
                    Fault.BAD_ADDRESS, "cannot use " + Addresses.text(address) + ": the name is unknown");
        }
        return address;
    }

    /** Runs a task on a thread that holds no lock. */
    private void runSoon(Runnable task) {
        if (sockets.isStarted()) {
            sockets.loop.execute(task);
        } else {
            host.execute(task);
        }
    }

    /** Closing a shared arena stops every thread for a moment, so it is kept off the caller's path, and batched. */
    private void free(Arena arena) {
        unfreed.add(arena);
        if (!sockets.isStarted() || sockets.isClosed()) {
            freeArenas();
        } else {
            sockets.loop.schedule(FREE_DELAY_NANOS, this::freeArenas);
        }
    }

    private void freeArenas() {
        for (Arena arena = unfreed.poll(); arena != null; arena = unfreed.poll()) {
            try {
                arena.close();
            } catch (IllegalStateException _) {
                unfreed.add(arena); // A system call is using the memory.
                if (!sockets.isClosed()) {
                    host.schedule(FREE_DELAY_NANOS, this::freeArenas);
                }
                return;
            }
        }
    }

    @Override
    public void close() {
        if (sockets.beginClose()) {
            adapters.values().forEach(adapter -> adapter.rendezvous.close());
            sockets.finishClose();
            freeArenas();
        }
    }

    /** The address that other hosts most likely reach: IPv4 before IPv6, the lowest interface, loopback last. */
    private static InetAddress preferredAddress() {
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(TcpDevice::isUp)
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
                    .min(Comparator.comparing(address -> address instanceof Inet6Address))
                    .orElseGet(InetAddress::getLoopbackAddress);
        } catch (SocketException _) {
            return InetAddress.getLoopbackAddress();
        }
    }

    private static boolean isUp(NetworkInterface candidate) {
        try {
            return candidate.isUp();
        } catch (SocketException _) {
            return false;
        }
    }

    /** One IP address of this host. */
    private final class TcpAdapter implements Adapter {
        private final InetAddress address;
        private final TcpPairListener rendezvous;

        TcpAdapter(InetAddress address) {
            this.address = address;
            rendezvous = new TcpPairListener(host, sockets, address);
        }

        @Override
        public Limits limits() {
            return TcpPair.LIMITS;
        }

        @Override
        public long heapPerPair() {
            return FrameReader.MAX_BACKLOG + 2L * SocketBuffers.SIZE;
        }

        @Override
        public ProtectionDomain createDomain() {
            return new TcpDomain(host, new TcpRegionTable(host, TcpDevice.this::free), sockets, address, rendezvous);
        }

        @Override
        public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) {
            return new TcpWorkQueue(TcpDevice.this::runSoon, waitSelectors, guard, wakeUp);
        }
    }
}
