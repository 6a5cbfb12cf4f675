package weft.provider.o2ib.node;

import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.handshake.PassiveConnect;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.o2ib.node.PortalTable.MatchEntry;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.PingInfo;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.support.common.AddressResolver;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Failures;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/** An LNet node: its NID and stamp, its portals, and the peers that it knows. Guarded by its queue's lock. */
public final class LocalNode extends QueueMember implements LNetNode {
    /** The most connections that an endpoint listener keeps for pings, low because the program never sees them. */
    static final int MOST_PINGERS = 64;

    final ProtocolContext fabric;
    final O2ibEnvironment env;
    final long stamp;
    final List<Device> devices;
    final LNetOperations operations;
    final PortalTable portals;
    final int sendDepth;

    /** How many of the {@link LNetDispatcher#SHARED_TRANSFERS} the connections have borrowed. */
    int transfersLent;

    private final ProgressQueue queue;
    private final int backlog;
    private final long id;
    private final Address address;
    private final long nid;
    private final Map<Long, RemoteNode> peers = new LinkedHashMap<>();
    private final Runnable freePort;
    private boolean closed;

    private LocalNode(
            ProtocolContext fabric,
            ProgressQueue queue,
            O2ibTunables tunables,
            BoundPort binding,
            @Nullable String device) {
        this.env = new O2ibEnvironment(fabric.host(), fabric.counters(), fabric.regions(), queue, tunables, () -> {});
        this.fabric = fabric;
        this.sendDepth = fabric.settings().get(CoreSettings.SEND_DEPTH);
        this.backlog = fabric.settings().get(CoreSettings.BACKLOG);
        this.queue = queue;
        this.id = fabric.members().nextId();
        this.stamp = fabric.host().epochMicros();
        this.devices = binding.devices();
        this.freePort = binding.release();
        this.address = Address.of(fabric.provider().name(), device, binding.address());
        this.nid = Nid.ofNode(binding.address(), tunables.network());
        this.operations = new LNetOperations(env, stamp);
        this.portals = new PortalTable(queue.sink(), PingInfo.reply(nid, tunables.order()));
    }

    public static LocalNode start(ProtocolContext fabric, ProgressQueue queue, O2ibTunables tunables, Address local)
            throws FabricException {
        InetSocketAddress socket = nodeAddress(fabric.addresses(), local, tunables);
        AtomicReference<@Nullable LocalNode> started = new AtomicReference<>();
        // Lustre could not reach a node that had come up without its adapter.
        boolean standard = socket.getPort() == Nid.STANDARD_PORT;
        BoundPort binding;
        try {
            binding = DeviceListeners.listen(socket, fabric.addresses().devicesFor(local), standard, (device, id) -> {
                LocalNode node = started.get();
                if (node != null) {
                    node.onRequest(device, id);
                } else {
                    new PassiveConnect(id, tunables, 0).reject(RejectMessage.Cause.EARLY);
                }
            });
        } catch (DeviceException e) {
            if (standard && e.fault() == Fault.DENIED) {
                throw new FabricException(
                        Reason.ACCESS_DENIED,
                        "cannot start an LNet node on " + local
                                + ": Lustre's port needs the capability CAP_NET_BIND_SERVICE; grant it, or run as root",
                        e);
            }
            throw Failures.cannot("start an LNet node on " + local, e);
        }
        LocalNode node = new LocalNode(fabric, queue, tunables, binding, local.device()).attach();
        started.set(node);
        return node;
    }

    /** Creates a node without a listening port, for the requests that an endpoint listener passes on. */
    public static LocalNode answeringPings(
            ProtocolContext fabric, ProgressQueue queue, O2ibTunables tunables, InetSocketAddress local)
            throws FabricException {
        return new LocalNode(fabric, queue, tunables, new BoundPort(local, List.of(), () -> {}), null).attach();
    }

    /** Resolves an address, and checks that a NID can represent it. */
    private static InetSocketAddress nodeAddress(AddressResolver addresses, Address address, O2ibTunables tunables)
            throws FabricException {
        InetSocketAddress socket = addresses.lookUp(address);
        int port = socket.getPort();
        String problem = null;
        if (!(socket.getAddress() instanceof Inet4Address)
                || socket.getAddress().isAnyLocalAddress()) {
            problem = "a NID holds one IPv4 address; name one";
        } else if (port == Nid.STREAM_NETWORK || (port != 0 && port == tunables.network())) {
            problem = "the NIDs for that port are taken; choose another, such as " + Nid.STANDARD_PORT;
        }
        if (problem != null) {
            throw new FabricException(Reason.BAD_ADDRESS, "cannot use " + address + " for an LNet node: " + problem);
        }
        return socket;
    }

    private LocalNode attach() throws FabricException {
        try {
            queue.locked(() -> queue.attach(this));
            return this;
        } catch (FabricException | RuntimeException e) {
            freePort.run();
            throw e;
        }
    }

    public void onRequest(Device device, ConnectionId request) {
        env.locked(() -> {
            PassiveConnect passive = new PassiveConnect(request, env.tunables(), stamp);
            ConnectionParams params = passive.screen(asked -> asked == nid);
            if (params == null) {
                return;
            }
            boolean answersOnlyPings = devices.isEmpty();
            if (answersOnlyPings && connectionCount() >= MOST_PINGERS) {
                peers.values().iterator().next().close(); // The oldest peer reconnects for its next ping.
            }
            if (closed || connectionCount() >= backlog) {
                passive.reject(RejectMessage.Cause.NO_RESOURCES);
            } else {
                known(params.peerNid()).onRequest(device, passive, params);
            }
        });
    }

    private int connectionCount() {
        return peers.values().stream().mapToInt(peer -> peer.connections.size()).sum();
    }

    private RemoteNode known(long peerNid) {
        return peers.computeIfAbsent(peerNid, _ -> new RemoteNode(this, peerNid));
    }

    void forget(RemoteNode peer) {
        peers.remove(peer.nid());
    }

    boolean isClosed() {
        return closed;
    }

    FabricException closedHere() {
        return new FabricException(Reason.CLOSED, "the LNet node " + Nid.text(nid) + " has been closed");
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public long nid() {
        return nid;
    }

    @Override
    public LNetPeer peer(Address remote) throws FabricException {
        InetSocketAddress socket = nodeAddress(fabric.addresses(), remote, env.tunables());
        return peer(Nid.ofNode(socket, env.tunables().network()));
    }

    @Override
    public LNetPeer peer(long peerNid) {
        if (!Nid.isO2ib(peerNid)) {
            throw new IllegalArgumentException(Nid.text(peerNid) + " is not a NID of an o2ib network");
        }
        return queue.lockedGet(() -> {
            RemoteNode peer = known(peerNid);
            peer.retained = true;
            return peer;
        });
    }

    @Override
    public boolean receive(
            int portal, long matchBits, long ignoredBits, MemorySegment target, long offset, int length, long context) {
        PortalTable.check(portal);
        BufferChecks.target(env.host(), target, offset, length);
        queue.enter();
        try {
            if (!queue.reserve(portals.size())) {
                return false;
            }
            add(portals.newReceive().match(portal, matchBits, ignoredBits).buffer(target, offset, length), context);
            return true;
        } finally {
            queue.exit();
        }
    }

    @Override
    public @Nullable Runnable openWindow(
            int portal, long matchBits, long ignoredBits, MemorySegment memory, Set<Access> access, long context) {
        PortalTable.check(portal);
        BufferChecks.source(env.host(), memory, 0, 0);
        MatchEntry window = MatchEntry.window(memory, access).match(portal, matchBits, ignoredBits);
        if (window.takesPuts) {
            BufferChecks.writable(memory);
        }
        return queue.<@Nullable Runnable>lockedGet(() -> {
            if (!queue.reserve(portals.size())) {
                return null;
            }
            add(window, context);
            return () -> queue.locked(() -> portals.closeWindow(window));
        });
    }

    private void add(MatchEntry entry, long context) {
        portals.add(entry, context);
        if (closed) {
            portals.close(closedHere());
        }
    }

    @Override
    protected void pump() {}

    @Override
    public void list(List<ConnectionInfo> lines) {
        env.locked(() -> {
            Map<String, String> details = Map.of("nid", Nid.text(nid));
            lines.add(new ConnectionInfo(
                    id, EndpointKind.MESSAGE, ConnectionInfo.Direction.LISTENING, "LNET", address, null, details));
            peers.values().forEach(peer -> peer.connections.forEach(connection -> connection.list(lines)));
        });
    }

    @Override
    public void forEachBuffer(Consumer<MemorySegment> action) {
        queue.locked(() -> {
            operations.forEachBuffer(action);
            portals.forEachBuffer(action);
        });
    }

    @Override
    public void close() {
        queue.enter();
        try {
            if (closed) {
                return;
            }
            closed = true;
            List.copyOf(peers.values()).forEach(RemoteNode::close);
            operations.close(closedHere());
            portals.close(closedHere());
            queue.detach(this);
        } finally {
            queue.exit();
        }
        freePort.run();
    }
}
