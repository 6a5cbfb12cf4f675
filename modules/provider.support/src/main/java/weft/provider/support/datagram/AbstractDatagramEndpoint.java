package weft.provider.support.datagram;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.Setting;
import weft.device.Settings;
import weft.device.Status;
import weft.fabric.Address;
import weft.fabric.Backpressure;
import weft.fabric.CompletionKind;
import weft.fabric.ConnectionInfo;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Failures;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.EndpointTraffic;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/**
 * A {@link DatagramEndpoint} on one datagram queue pair. A subclass has the port, finds the peers, and says who sent
 * what. Its hooks are called with the queue's lock held, and the methods meant for it need that lock.
 */
public abstract class AbstractDatagramEndpoint extends QueueMember implements DatagramEndpoint {
    /** Bounds the table of peers. */
    public static final Setting<Integer> MAX_PEERS = Setting.ofInt(
                    "max_peers", 65536, 1, 1 << 24, "Peers that one datagram endpoint knows before it refuses more.")
            .onlyFor(Setting.Scope.DATAGRAM_ENDPOINT);

    private static final long SILENCE_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** The fabric that the endpoint belongs to. */
    protected final ProtocolContext fabric;

    /** The completion queue, whose lock guards the endpoint. */
    protected final ProgressQueue queue;

    /** The device of the queue pair. */
    protected final Device device;

    private final PeerTable peers = new PeerTable();
    private final DatagramPath path;
    private final DatagramPeer.Owner peerOwner;
    private final long id;
    private final int maxPeers;
    private final DatagramSends sends;
    private final OperationQueue receives;
    private volatile @Nullable BoundPort binding;
    private @Nullable FabricException end;
    private @Nullable EndpointTraffic traffic;
    private boolean released;
    private long lastForgot;

    /** Makes an endpoint on an adapter, with the lock held. */
    @FunctionalInterface
    public interface Factory {
        /** The subclass's constructor. */
        AbstractDatagramEndpoint create(Device device, Adapter adapter) throws IOException;
    }

    /** Creates the queue pair. */
    @SuppressWarnings("this-escape") // The parts only keep the reference.
    protected AbstractDatagramEndpoint(
            ProtocolContext fabric,
            ProgressQueue queue,
            Device device,
            Adapter adapter,
            Settings settings,
            int queueKey)
            throws DeviceException {
        this.fabric = fabric;
        this.queue = queue;
        this.device = device;
        this.id = fabric.members().nextId();
        this.maxPeers = settings.get(MAX_PEERS);
        this.lastForgot = fabric.host().nanoTime() - SILENCE_NANOS;
        this.receives = new OperationQueue(queue.sink(), id, settings.get(CoreSettings.RECEIVE_DEPTH));
        ProtectionDomain domain = fabric.regions().domain(adapter);
        this.path = new DatagramPath(
                domain,
                adapter,
                device.name(),
                fabric.counters(),
                queue,
                this,
                this::onBroken,
                queueKey,
                receives.depth());
        this.peerOwner = new DatagramPeer.Owner(fabric, queue, device, peers, path, this::retrySends);
        this.sends =
                new DatagramSends(path, new OperationQueue(queue.sink(), id, settings.get(CoreSettings.SEND_DEPTH))) {
                    @Override
                    MemorySegment headerFor(DatagramPeer peer) {
                        return header(peer);
                    }

                    @Override
                    boolean sendWithoutRoute(DatagramPeer peer, Operation send) {
                        return sendAside(peer, send);
                    }
                };
    }

    final DatagramPeer.Owner peerOwner() {
        return peerOwner;
    }

    /** Implements {@link Protocol#bind}. */
    public static DatagramEndpoint bind(
            InetSocketAddress local, List<Device> devices, ProgressQueue queue, Factory factory) throws IOException {
        DeviceException first = null;
        for (Device device : devices) {
            try {
                return bindOn(local, device, device.adapter(local.getAddress()), queue, factory);
            } catch (DeviceException e) {
                first = first == null ? e : first;
            }
        }
        throw Objects.requireNonNull(first);
    }

    private static DatagramEndpoint bindOn(
            InetSocketAddress local, Device device, Adapter adapter, ProgressQueue queue, Factory factory)
            throws IOException {
        queue.enter();
        try {
            queue.requireOpen();
            AbstractDatagramEndpoint endpoint = factory.create(device, adapter);
            try {
                queue.attach(endpoint);
                endpoint.binding = endpoint.listen(local);
                endpoint.startCounting();
                return endpoint;
            } catch (IOException | RuntimeException e) {
                endpoint.close();
                throw e;
            }
        } finally {
            queue.exit();
        }
    }

    private void startCounting() {
        traffic = new EndpointTraffic(id, localAddress(), sends.operations, receives, true, () -> false);
        fabric.counters().traffic().add(traffic);
    }

    /** Takes the port at which peers find this endpoint. */
    protected abstract BoundPort listen(InetSocketAddress local) throws IOException;

    /** Makes a peer for the program. It is then {@linkplain #admit admitted} and {@linkplain #seek sought}. */
    protected abstract DatagramPeer createPeer(InetSocketAddress remote);

    /** Starts to look for a peer. */
    protected abstract void seek(DatagramPeer peer) throws IOException;

    /** Examines a datagram that the queue pair received from this address, and {@linkplain #deliver delivers} or drops it. */
    protected abstract void onDatagram(
            MemorySegment memory, long offset, int length, long gidHigh, long gidLow, int lid, int number);

    /** Returns the bytes that precede each datagram to a peer. */
    protected MemorySegment header(DatagramPeer peer) {
        return MemorySegment.NULL;
    }

    /** Sends to a peer without a route in another way, or returns false to wait for {@link #retrySends}. */
    protected boolean sendAside(DatagramPeer peer, Operation send) {
        return false;
    }

    /** {@linkplain #deliver Delivers} the oldest datagram that came in another way, or returns false. */
    protected boolean deliverAside() {
        return false;
    }

    /** The queue pair's address. */
    protected final QueuePairAddress pairAddress() {
        return path.address();
    }

    /** The most bytes that the queue pair carries at once. */
    protected final int mtu() {
        return path.mtu();
    }

    /** Whether the endpoint has been closed or has failed. */
    protected final boolean isOver() {
        return end != null;
    }

    /** Adds a peer, or returns false if there is no room for it or the endpoint is over. */
    protected final boolean admit(DatagramPeer peer) {
        if (peers.size() >= maxPeers) {
            forgetSilentCallers();
        }
        boolean room = end == null && peers.size() < maxPeers;
        if (room) {
            peers.add(peer);
        }
        return room;
    }

    /** A peer that introduced itself leaves without notice, so silent peers are dropped when the table is full. */
    private void forgetSilentCallers() {
        long now = fabric.host().nanoTime();
        if (now - lastForgot >= SILENCE_NANOS) {
            lastForgot = now;
            for (DatagramPeer peer : peers.all()) {
                if (!peer.asked && !peer.active) {
                    peer.fail(Reason.TIMED_OUT, "it was silent, and made room for another; raise max_peers");
                }
                peer.active = false;
            }
        }
    }

    /** Finds a peer by the key that it was {@linkplain DatagramPeer#recognise given}. */
    protected final @Nullable DatagramPeer find(long high, long low, long rest) {
        return peers.find(high, low, rest);
    }

    /** Returns every peer with this key. The last is the peer that {@link #find} returns. */
    protected final List<DatagramPeer> findAll(long high, long low, long rest) {
        return peers.findAll(high, low, rest);
    }

    /** Completes the oldest receive. Only from {@link #onDatagram} and {@link #deliverAside}, and at most once. */
    protected final void deliver(MemorySegment memory, long offset, int length, @Nullable DatagramPeer sender) {
        if (sender != null) {
            sender.active = true;
        }
        Operation receive = receives.head();
        if (length > receive.length) {
            String why = "cannot receive: a datagram of " + length + " bytes met a receive of " + receive.length;
            receives.fail(new FabricException(Reason.MESSAGE_TOO_LONG, why + "; post larger ones"));
            return;
        }
        try {
            BufferAccess.toBuffer(memory, offset, receive.segment, receive.offset, length);
            receives.complete(CompletionKind.RECEIVED, length, 0, sender == null ? -1 : sender.id());
        } catch (BadBufferException e) {
            receives.fail(Failures.badBuffer(e));
        }
    }

    /** Tries the waiting sends again at the next pump. */
    protected final void retrySends() {
        sends.retry();
        queue.schedule(this);
    }

    private void onBroken(Status status, String detail) {
        if (end == null) {
            String why = Failures.clause(status, detail);
            end = new FabricException(
                    Reason.DEVICE_FAILED, "the datagram endpoint " + localAddress() + " failed: " + why);
            queue.schedule(this);
        }
    }

    @Override
    protected final void pump() {
        if (end != null) {
            release(end);
            return;
        }
        while (!receives.isEmpty() && (deliverAside() || passOnOne())) {}
        sends.pump();
        path.flush();
    }

    private boolean passOnOne() {
        DatagramPath.Arrival next = path.poll();
        if (next != null) {
            onDatagram(path.memory(), next.offset, next.length, next.gidHigh, next.gidLow, next.lid, next.number);
            path.postReceive(next.slot);
        }
        return next != null;
    }

    private void release(FabricException cause) {
        if (!released) {
            released = true;
            peers.all().forEach(peer -> peer.end(cause));
            path.close();
            sends.operations.finish(cause);
            receives.finish(cause);
        }
    }

    @Override
    public final Address localAddress() {
        return fabric.addresses()
                .address(device, Objects.requireNonNull(binding).address());
    }

    @Override
    public final Peer resolve(Address remote, Duration timeout) throws FabricException {
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("the time-out must be positive, not " + timeout);
        }
        if (remote.device() != null && !remote.device().equals(device.name())) {
            throw new FabricException(
                    Reason.BAD_ADDRESS,
                    "cannot resolve " + remote + " from " + localAddress() + ": the devices differ");
        }
        DatagramPeer peer = createPeer(fabric.addresses().lookUp(remote));
        queue.enter();
        try {
            if (!admit(peer)) {
                String why = "cannot resolve " + remote + ": the endpoint has " + maxPeers + " peers; raise max_peers";
                throw end != null ? Failures.rethrown(end) : new FabricException(Reason.NO_RESOURCES, why);
            }
            peer.limitTo(Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 4));
            peer.locked(() -> seek(peer));
            return peer;
        } finally {
            queue.exit();
        }
    }

    @Override
    public final @Nullable Peer peer(long peerId) {
        queue.enter();
        try {
            return peers.get(peerId);
        } finally {
            queue.exit();
        }
    }

    @Override
    public final boolean send(Peer peer, MemorySegment source, long offset, int length, long context) {
        BufferChecks.source(fabric.host(), source, offset, length);
        BufferChecks.atMost(length, maxSize(), "a datagram");
        if (!(peer instanceof DatagramPeer target) || !target.owner.peers().equals(peers)) {
            throw new IllegalArgumentException("the peer belongs to another endpoint");
        }
        queue.enter();
        try {
            if (!queue.reserve(sends.operations)) {
                return false;
            }
            target.active = true;
            sends.add(target, source, offset, length, context);
            queue.schedule(this);
            return true;
        } finally {
            queue.exit();
        }
    }

    @Override
    public final boolean receive(MemorySegment target, long offset, int length, long context) {
        BufferChecks.target(fabric.host(), target, offset, length);
        return queue.postReceive(this, receives, target, offset, length, context);
    }

    @Override
    public final Backpressure sendBackpressure() {
        return sends.operations.backpressure();
    }

    @Override
    public final Backpressure receiveBackpressure() {
        return receives.backpressure();
    }

    @Override
    public final void close() {
        BoundPort port;
        queue.enter();
        try {
            port = queue.holds(this) ? binding : null;
            if (end == null) {
                end = new FabricException(Reason.CLOSED, "the datagram endpoint has been closed");
            }
            release(end);
            if (traffic != null) {
                fabric.counters().traffic().retire(traffic);
            }
            queue.detach(this);
        } finally {
            queue.exit();
        }
        if (port != null) {
            port.release().run();
        }
    }

    @Override
    public final void list(List<ConnectionInfo> lines) {
        queue.locked(() -> {
            if (binding == null) {
                return;
            }
            Address local = localAddress();
            Map<String, String> details = Map.of("type", "UD");
            String state = end == null ? "LISTEN" : "FAILED";
            lines.add(new ConnectionInfo(
                    id, EndpointKind.DATAGRAM, ConnectionInfo.Direction.LISTENING, state, local, null, details));
            for (DatagramPeer peer : peers.all()) {
                var direction = peer.asked ? ConnectionInfo.Direction.OUTGOING : ConnectionInfo.Direction.INCOMING;
                lines.add(new ConnectionInfo(
                        peer.id(), EndpointKind.DATAGRAM, direction, peer.state(), local, peer.address(), details));
            }
        });
    }

    @Override
    public final void forEachBuffer(Consumer<MemorySegment> action) {
        queue.locked(() -> {
            sends.operations.forEachBuffer(action);
            receives.forEachBuffer(action);
        });
    }
}
