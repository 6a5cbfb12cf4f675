package weft.provider.o2ib.node;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Host;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.handshake.Negotiation;
import weft.provider.o2ib.handshake.PassiveConnect;
import weft.provider.o2ib.handshake.ReconnectBackoff;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.PingInfo;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.progress.Awaitable;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.ProgressQueue;

/**
 * A peer as one local node sees it: its incarnation, the connections to it, and the operations that wait for a
 * connection. This class resolves restarts and connection races, and reconnects with back-off while operations wait.
 * The public methods take the queue's lock; the others need it held.
 */
final class RemoteNode implements LNetPeer {
    // Two nodes that disagree on which NID is lower would otherwise reject each other for ever.
    private static final int MOST_RACES = 20;
    private static final Set<Reason> WORTH_RETRYING = EnumSet.of(
            Reason.NO_LISTENER, Reason.UNREACHABLE, Reason.CONNECTION_LOST, Reason.NO_RESOURCES, Reason.DEVICE_FAILED);

    final InetSocketAddress address;
    final List<PeerConnection> connections = new ArrayList<>();

    /** Whether the program holds this peer. If not, the node forgets the peer with its last connection. */
    boolean retained;

    private final LocalNode node;
    private final O2ibEnvironment env;
    private final ProgressQueue queue;
    private final long nid;
    private final ArrayDeque<LNetOperation> waiting = new ArrayDeque<>();
    private final ReconnectBackoff backOff;
    private final List<Device> devices;

    private @Nullable ConnectionParams latest;
    private int races;
    private int pending;
    private int nextDevice;
    private @Nullable PeerConnection inUse;
    private Host.@Nullable Timer pause;
    private @Nullable FabricException lastDialFailure;

    RemoteNode(LocalNode node, long nid) {
        this.node = node;
        this.env = node.env;
        this.queue = env.queue();
        this.nid = nid;
        this.address = Nid.nodeAddress(nid, env.tunables().network());
        this.backOff = new ReconnectBackoff(env.host());
        this.devices = node.devices.stream()
                .filter(device -> device.reaches(address.getAddress()))
                .sorted(Comparator.comparing(device -> device.isSilent(address.getAddress())))
                .toList();
    }

    @Override
    public long nid() {
        return nid;
    }

    int pendingOperations() {
        return pending;
    }

    @Override
    public boolean put(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context) {
        BufferChecks.source(env.host(), source, offset, length);
        return post(CompletionKind.SENT, portal, matchBits, remoteOffset, userData, source, offset, length, context);
    }

    @Override
    public boolean putAcknowledged(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context) {
        BufferChecks.source(env.host(), source, offset, length);
        return post(CompletionKind.WRITTEN, portal, matchBits, remoteOffset, userData, source, offset, length, context);
    }

    @Override
    public boolean get(
            int portal, long matchBits, int remoteOffset, MemorySegment target, long offset, int length, long context) {
        BufferChecks.target(env.host(), target, offset, length);
        return post(CompletionKind.READ, portal, matchBits, remoteOffset, 0, target, offset, length, context);
    }

    private boolean post(
            CompletionKind kind,
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment buffer,
            long offset,
            int length,
            long context) {
        PortalTable.check(portal);
        BufferChecks.atMost(length, O2ibWire.LARGEST_PAYLOAD, "a PUT or GET");
        if (remoteOffset < 0) {
            throw new IllegalArgumentException("the remote offset cannot be negative: " + remoteOffset);
        }
        queue.enter();
        try {
            if (pending >= node.sendDepth || !queue.reserve(pending)) {
                return false;
            }
            LNetOperation operation = node.operations.begin(this, buffer, offset, length);
            operation.completeAs(kind, queue.sink(), context);
            if (kind == CompletionKind.READ) {
                operation.header.get(portal, matchBits, remoteOffset, length);
            } else {
                operation.header.put(portal, matchBits, remoteOffset, userData, length);
            }
            if (kind == CompletionKind.SENT) {
                operation.header.handle(LNetHeader.NO_HANDLE, LNetHeader.NO_HANDLE);
            }
            start(operation);
            return true;
        } finally {
            queue.exit();
        }
    }

    @Override
    public List<String> ping(Duration timeout) throws FabricException {
        long nanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        byte[] reply = new byte[PingInfo.SINK_BYTES];
        Answer answer = new Answer();
        queue.enter();
        try {
            LNetOperation operation = node.operations.begin(this, MemorySegment.ofArray(reply), 0, reply.length);
            operation.completeAs(CompletionKind.READ, answer, 0);
            operation.header.get(PingInfo.PORTAL, PingInfo.MATCH_BITS, 0, reply.length);
            start(operation);
            if (!queue.awaitEvent(answer, 0, nanos)) {
                FabricException late = timedOut(operation, nanos);
                operation.fail(late);
                throw late;
            }
            return PingInfo.interfaces(reply, answer.length());
        } catch (ProtocolException e) {
            throw Failures.cannot("ping " + Nid.text(nid), e);
        } finally {
            queue.exit();
        }
    }

    private void start(LNetOperation operation) {
        pending++;
        if (inUse != null) {
            inUse.send(operation);
        } else if (node.isClosed()) {
            operation.fail(node.closedHere());
        } else if (devices.isEmpty()) {
            operation.fail(failure(Reason.UNREACHABLE, "none of this node's devices reaches it; check the address"));
        } else {
            waiting.add(operation);
            dialIfNeeded();
        }
    }

    void onOperationOver(LNetOperation operation) {
        pending--;
        if (operation.sentOn == null) {
            waiting.remove(operation);
        }
    }

    private void dialIfNeeded() {
        if (!waiting.isEmpty() && connections.isEmpty() && pause == null && !node.isClosed()) {
            PeerConnection connection = new PeerConnection(node, this, devices.get(nextDevice), true);
            connections.add(connection);
            connection.dial(negotiation());
            if (devices.size() > 1) {
                connection.failIfSilent();
            }
        }
    }

    private Negotiation negotiation() {
        O2ibTunables tunables = env.tunables();
        if (latest != null) {
            return new Negotiation(tunables, node.stamp, nid, latest.peerStamp(), latest.depth());
        }
        int depth = address.getPort() == Nid.STANDARD_PORT ? tunables.standardDepth() : tunables.depth();
        return new Negotiation(tunables, node.stamp, nid, 0, depth);
    }

    /** Answers a CONNREQ that {@link PassiveConnect#screen} has passed. */
    void onRequest(Device device, PassiveConnect passive, ConnectionParams params) {
        if (hasChanged(params)) {
            passive.reject(RejectMessage.Cause.STALE);
            onRestart(params, null);
            return;
        }
        boolean dialing = connections.stream().anyMatch(it -> it.isDialing() && !it.isPausing());
        if (dialing && Long.compareUnsigned(nid, node.nid()) < 0 && races++ < MOST_RACES) {
            env.counters().increment("o2ib_races");
            passive.reject(RejectMessage.Cause.CONN_RACE);
            return;
        }
        races = 0;
        latest = params;
        PeerConnection connection = new PeerConnection(node, this, device, false);
        connections.add(connection);
        connection.accept(passive, params);
        dropNeedlessDialing();
    }

    private boolean hasChanged(ConnectionParams params) {
        return latest != null && (params.peerStamp() != latest.peerStamp() || params.version() != latest.version());
    }

    /** Closes the connections to the peer's earlier incarnation. */
    private void onRestart(ConnectionParams params, @Nullable PeerConnection spared) {
        env.counters().increment("o2ib_restarts");
        latest = params;
        inUse = null;
        for (PeerConnection connection : List.copyOf(connections)) {
            if (!connection.equals(spared) && !connection.isDialing()) {
                connection.fail(new FabricException(Reason.CONNECTION_LOST, "the peer has restarted"));
            }
        }
    }

    /** Stops retrying after a lost connection race, once the peer's own connection is arriving or up. */
    void dropNeedlessDialing() {
        if (connections.stream().anyMatch(it -> !it.isDialing())) {
            connections.stream().filter(PeerConnection::isPausing).toList().forEach(PeerConnection::close);
        }
    }

    void onEstablished(PeerConnection connection, ConnectionParams params) {
        if (hasChanged(params)) {
            onRestart(params, connection);
        }
        latest = params;
        races = 0;
        lastDialFailure = null;
        backOff.reset();
        if (inUse == null) {
            inUse = connection;
        }
        while (!waiting.isEmpty()) {
            inUse.send(waiting.remove());
        }
    }

    /** Removes a connection that has ended. {@code dialFailure} is set if this side was still trying to connect. */
    void onEnded(PeerConnection connection, @Nullable FabricException dialFailure) {
        connections.remove(connection);
        if (connection.equals(inUse)) {
            inUse = connections.stream()
                    .filter(PeerConnection::isEstablished)
                    .findFirst()
                    .orElse(null);
        }
        if (dialFailure != null && connections.isEmpty() && !node.isClosed()) {
            onDialFailed(dialFailure);
        }
        dialIfNeeded();
        if (!retained && connections.isEmpty()) {
            node.forget(this);
        }
    }

    private void onDialFailed(FabricException cause) {
        lastDialFailure = cause;
        nextDevice = (nextDevice + 1) % devices.size();
        if (nextDevice != 0) {
            return;
        }
        if (!WORTH_RETRYING.contains(cause.reason())) {
            FabricException failure = failure(cause.reason(), String.valueOf(cause.getMessage()));
            List.copyOf(waiting).forEach(operation -> operation.fail(failure));
        }
        pause = env.after(backOff.next(), () -> {
            pause = null;
            dialIfNeeded();
        });
    }

    FabricException timedOut(LNetOperation operation, long nanos) {
        String why = operation.sentOn != null
                ? "there was no answer within " + nanos / 1_000_000 + " ms; check the portal and the match bits"
                : "there was no connection within " + nanos / 1_000_000 + " ms"
                        + (lastDialFailure == null ? "" : ": " + lastDialFailure.getMessage());
        return failure(Reason.TIMED_OUT, why);
    }

    FabricException failure(Reason reason, String why) {
        return new FabricException(reason, about(why));
    }

    String about(String why) {
        return "an operation with " + Nid.text(nid) + " failed: " + why;
    }

    void close() {
        if (pause != null) {
            pause.cancel();
        }
        List.copyOf(connections).forEach(PeerConnection::close);
    }

    /** Receives a ping's completion, in place of the program's queue. */
    private static final class Answer implements CompletionSink, Awaitable {
        private int length = -1;
        private @Nullable FabricException failure;

        @Override
        public void add(CompletionKind kind, long context, int received, long value, long source) {
            length = received;
        }

        @Override
        public void addFailure(long context, long source, FabricException cause) {
            failure = cause;
        }

        @Override
        public boolean holds(int wanted) {
            return length >= 0 || failure != null;
        }

        int length() throws FabricException {
            if (failure != null) {
                throw Failures.rethrown(failure);
            }
            return length;
        }
    }
}
