package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.fabric.Address;
import weft.fabric.ConnectionInfo;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.lnet.LNetNode;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Failures;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/** An LNet node: its NID and stamp, its portals, and the peers that it knows. Guarded by its queue's lock. */
final class Node extends QueueMember implements LNetNode {
    /** The connections that an endpoint listener keeps for pings. Its program never sees them, so they are few. */
    static final int MOST_PINGERS = 64;

    final Site site;
    final long stamp;
    final List<Device> devices;
    final Calls calls;
    final Portals portals;

    /** How many of the {@link Target#SHARED_TRANSFERS} its connections have taken. */
    int transfersLent;

    private final ProgressQueue queue;
    private final long id;
    private final Address address;
    private final long nid;
    private final Map<Long, Peer> peers = new LinkedHashMap<>();
    private final Runnable freePort;
    private boolean closed;

    private Node(
            ProtocolContext fabric, ProgressQueue queue, Tuning tuning, BoundPort binding, @Nullable String device) {
        this.site = new Site(fabric, queue, tuning, () -> {});
        this.queue = queue;
        this.id = fabric.members().nextId();
        this.stamp = fabric.host().epochMicros();
        this.devices = binding.devices();
        this.freePort = binding.release();
        this.address = Address.of(fabric.provider().name(), device, binding.address());
        this.nid = Nid.ofNode(binding.address(), tuning.network());
        this.calls = new Calls(site);
        this.portals = new Portals(queue.sink(), MemorySegment.ofArray(Ping.reply(nid, tuning.order())));
    }

    static Node start(ProtocolContext fabric, ProgressQueue queue, Tuning tuning, Address local)
            throws FabricException {
        InetSocketAddress socket = nodeAddress(fabric, local, tuning);
        AtomicReference<@Nullable Node> started = new AtomicReference<>();
        BoundPort binding;
        try {
            binding = DeviceListeners.listen(socket, fabric.addresses().devicesFor(local), (device, id) -> {
                Node node = started.get();
                if (node != null) {
                    node.onRequest(device, id);
                } else {
                    new Admission(id, tuning, 0).reject(Rejection.Why.EARLY);
                }
            });
        } catch (DeviceException e) {
            throw Failures.cannot("start an LNet node on " + local, e);
        }
        Node node = new Node(fabric, queue, tuning, binding, local.device()).attach();
        started.set(node);
        return node;
    }

    /** A node without a port of its own, for the requests that an endpoint listener passes on. */
    static Node answeringPings(ProtocolContext fabric, ProgressQueue queue, Tuning tuning, InetSocketAddress local)
            throws FabricException {
        return new Node(fabric, queue, tuning, new BoundPort(local, List.of(), () -> {}), null).attach();
    }

    /** Looks up an address that a NID can stand for. */
    private static InetSocketAddress nodeAddress(ProtocolContext fabric, Address address, Tuning tuning)
            throws FabricException {
        InetSocketAddress socket = fabric.addresses().lookUp(address);
        int port = socket.getPort();
        String problem = null;
        if (!(socket.getAddress() instanceof Inet4Address)
                || socket.getAddress().isAnyLocalAddress()) {
            problem = "a NID holds one IPv4 address; name one";
        } else if (port == Nid.STREAM_NETWORK || (port != 0 && port == tuning.network())) {
            problem = "the NIDs for that port are taken; choose another, such as " + Nid.STANDARD_PORT;
        }
        if (problem != null) {
            throw new FabricException(Reason.BAD_ADDRESS, "cannot use " + address + " for an LNet node: " + problem);
        }
        return socket;
    }

    private Node attach() throws FabricException {
        boolean attached = false;
        queue.enter();
        try {
            queue.attach(this);
            attached = true;
            return this;
        } finally {
            queue.exit();
            if (!attached) {
                freePort.run();
            }
        }
    }

    static void checkPortal(int portal) {
        if (portal <= Ping.PORTAL || portal >= Portals.COUNT) {
            throw new IllegalArgumentException("portals are 1 to " + (Portals.COUNT - 1) + ", not " + portal);
        }
    }

    void onRequest(Device device, ConnectionId request) {
        site.locked(() -> {
            Admission admission = new Admission(request, site.tuning(), stamp);
            Terms terms = admission.screen(asked -> asked == nid);
            if (terms == null) {
                return;
            }
            if (answersOnlyPings() && connectionCount() >= MOST_PINGERS) {
                peers.values().iterator().next().close(); // The oldest. It connects again when it has another ping.
            }
            if (closed || connectionCount() >= site.fabric().settings().get(CoreSettings.BACKLOG)) {
                admission.reject(Rejection.Why.NO_RESOURCES);
            } else {
                known(terms.peerNid()).onRequest(device, admission, terms);
            }
        });
    }

    private boolean answersOnlyPings() {
        return devices.isEmpty();
    }

    private int connectionCount() {
        return peers.values().stream()
                .mapToInt(peer -> peer.conversations.size())
                .sum();
    }

    private Peer known(long peerNid) {
        return peers.computeIfAbsent(peerNid, _ -> new Peer(this, peerNid));
    }

    void forget(Peer peer) {
        peers.remove(peer.nid());
    }

    boolean isClosed() {
        return closed;
    }

    FabricException closedHere() {
        return new FabricException(Reason.CLOSED, "the LNet node " + Nid.text(nid) + " has been closed");
    }

    private boolean anyBuffer(Predicate<MemorySegment> test) {
        return calls.any(test) || portals.any(test);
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
        return peer(Nid.ofNode(
                nodeAddress(site.fabric(), remote, site.tuning()), site.tuning().network()));
    }

    @Override
    public LNetPeer peer(long peerNid) {
        if (!Nid.isO2ib(peerNid)) {
            throw new IllegalArgumentException(Nid.text(peerNid) + " is not a NID of an o2ib network");
        }
        queue.enter();
        try {
            Peer peer = known(peerNid);
            if (peer.view == null) {
                peer.view = new PeerCalls(this, peer);
            }
            return peer.view;
        } finally {
            queue.exit();
        }
    }

    @Override
    public boolean receive(
            int portal, long matchBits, long ignoredBits, MemorySegment target, long offset, int length, long context) {
        checkPortal(portal);
        BufferChecks.target(site.fabric().host(), target, offset, length);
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
        checkPortal(portal);
        BufferChecks.source(site.fabric().host(), memory, 0, 0);
        Entry window = new Entry().match(portal, matchBits, ignoredBits).buffer(memory, 0, memory.byteSize());
        window.isWindow = true;
        window.takesPuts = access.contains(Access.REMOTE_WRITE);
        window.takesGets = access.contains(Access.REMOTE_READ);
        if (window.takesPuts) {
            BufferChecks.writable(memory);
        }
        queue.enter();
        try {
            if (!queue.reserve(portals.size())) {
                return null;
            }
            add(window, context);
            return () -> site.locked(() -> portals.closeWindow(window));
        } finally {
            queue.exit();
        }
    }

    private void add(Entry entry, long context) {
        portals.add(entry, context);
        if (closed) {
            portals.close(closedHere());
        }
    }

    @Override
    protected void pump() {}

    @Override
    public void list(List<ConnectionInfo> lines) {
        site.locked(() -> {
            Map<String, String> details = Map.of("nid", Nid.text(nid));
            lines.add(new ConnectionInfo(
                    id, EndpointKind.MESSAGE, ConnectionInfo.Direction.LISTENING, "LNET", address, null, details));
            peers.values().forEach(peer -> peer.conversations.forEach(conversation -> conversation.list(lines)));
        });
    }

    @Override
    public boolean uses(MemorySegment memory) {
        queue.enter();
        try {
            return anyBuffer(buffer -> Regions.contains(memory, buffer));
        } finally {
            queue.exit();
        }
    }

    @Override
    public void close() {
        queue.enter();
        try {
            if (closed) {
                return;
            }
            closed = true;
            List.copyOf(peers.values()).forEach(Peer::close);
            calls.close(closedHere());
            portals.close(closedHere());
            queue.detach(this);
        } finally {
            queue.exit();
        }
        freePort.run();
    }
}
