package weft.device.sim.rdma;

import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.internal.BaseConnectionId;
import weft.device.sim.world.SimLink;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** One end of the connection manager's exchange: request, reply or rejection, ready, disconnect. */
final class SimConnectionId extends BaseConnectionId implements SimResource {
    private static final int PADDED_REQUEST = 56;
    private static final int PADDED_REPLY = 196;
    private static final int PADDED_REJECTION = 148;

    private enum State {
        RESOLVING,
        RESOLVED,
        CONNECTING,
        REQUESTED,
        ACCEPTED,
        ESTABLISHED,
        OVER
    }

    private final SimDevice device;
    private final SimWorld world;
    private final SimNode far;
    private final SimLink link;
    private State state = State.RESOLVING;
    private boolean closed;
    private @Nullable ConnectionHandler handler;
    private @Nullable SimConnectionId peer;
    private @Nullable SimReliablePair pair;
    private @Nullable QueuePairAddress peerPair;

    private SimConnectionId(
            SimDevice device, InetSocketAddress local, InetSocketAddress remote, SimNode far, byte[] requestData) {
        super(local, remote, requestData);
        this.device = device;
        this.world = device.machine.world;
        this.far = far;
        this.link = new SimLink(device.machine, far, () -> fail(Fault.UNREACHABLE, "the peer does not answer"));
        device.machine.opened(this);
    }

    static SimConnectionId resolve(SimDevice device, InetSocketAddress remote, ConnectionHandler handler) {
        SimNode near = device.machine;
        SimNode far = near.network.route(near, remote.getAddress());
        InetSocketAddress local = near.connectionPorts.towards(remote.getAddress());
        SimConnectionId id = new SimConnectionId(device, local, remote, far == null ? near : far, NO_DATA);
        id.handler = handler;
        near.world.after(near.network.latency(), () -> {
            if (far == null) {
                id.fail(Fault.UNREACHABLE, "no machine has that address");
            } else if (id.state == State.RESOLVING) {
                id.enter(State.RESOLVED, "resolved", ConnectionHandler::onResolved);
            }
        });
        return id;
    }

    @Override
    public Adapter adapter() {
        return device;
    }

    @Override
    public ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config) throws DeviceException {
        if (closed || pair != null || state == State.RESOLVING) {
            throw world.breach(this + " is closed, unresolved or has its queue pair already");
        }
        SimReliablePair created = ((SimDomain) domain).createReliablePair(config);
        pair = created;
        return created;
    }

    @Override
    public void connect(byte[] privateData, PathOptions options) throws DeviceException {
        byte[] data = pad(privateData, device.limits().requestData(), PADDED_REQUEST);
        SimReliablePair own = pairIn(State.RESOLVED);
        own.agree(options);
        state = State.CONNECTING;
        world.log(() -> this + " sends a request");
        link.send(() -> arrive(data, own.address));
    }

    private void arrive(byte[] data, QueuePairAddress from) {
        if (!(far.connectionPorts.find(remote) instanceof SimListener listener)) {
            world.after(far.network.latency(), () -> fail(Fault.NO_LISTENER, "nobody listens there"));
            return;
        }
        SimConnectionId request =
                new SimConnectionId(listener.device, /* local= */ remote, /* remote= */ local, device.machine, data);
        request.state = State.REQUESTED;
        request.peer = this;
        request.peerPair = from;
        peer = request;
        listener.offer(request);
    }

    @Override
    public void accept(byte[] privateData, PathOptions options, ConnectionHandler handler) throws DeviceException {
        byte[] data = pad(privateData, device.limits().replyData(), PADDED_REPLY);
        if (state == State.OVER && !closed) {
            throw new DeviceException(Fault.UNREACHABLE, "cannot accept " + remote + ": it has given up");
        }
        SimReliablePair own = pairIn(State.REQUESTED);
        this.handler = handler;
        own.connect(Objects.requireNonNull(peerPair), options);
        state = State.ACCEPTED;
        world.log(() -> this + " accepts");
        tellPeer(other -> other.onAccepted(data, own.address));
    }

    private void onAccepted(byte[] data, QueuePairAddress from) {
        if (state == State.CONNECTING) {
            Objects.requireNonNull(pair).join(from);
            tellPeer(SimConnectionId::onReady);
            enter(State.ESTABLISHED, "established", told -> told.onEstablished(data));
        }
    }

    private void onReady() {
        if (state == State.ACCEPTED) {
            enter(State.ESTABLISHED, "established", told -> told.onEstablished(NO_DATA));
        }
    }

    @Override
    public void reject(byte[] privateData) {
        byte[] data = pad(privateData, device.limits().replyData(), PADDED_REJECTION);
        if (state == State.REQUESTED) {
            state = State.OVER;
            tellPeer(other -> other.onRejected(data));
        }
        close();
    }

    private void onRejected(byte[] data) {
        if (state == State.CONNECTING) {
            enter(State.OVER, "rejected", told -> told.onRejected(data));
        }
    }

    private void onPeerClosed() {
        if (state == State.ESTABLISHED) {
            enter(State.OVER, "disconnected", ConnectionHandler::onDisconnected);
        } else {
            fail(Fault.UNREACHABLE, "the peer gave up");
        }
    }

    private void fail(Fault fault, String why) {
        if (state != State.OVER && state != State.ESTABLISHED) {
            String message = "cannot connect to " + remote.getHostString() + ":" + remote.getPort() + ": " + why;
            enter(State.OVER, "failed: " + why, told -> told.onFailed(new DeviceException(fault, message)));
        }
    }

    /** The event is delivered even if the identifier is closed meanwhile, as the contract allows. */
    private void enter(State next, String what, Consumer<ConnectionHandler> event) {
        state = next;
        ConnectionHandler told = handler;
        if (told != null) {
            device.host.execute(() -> {
                world.log(() -> this + " " + what);
                event.accept(told);
            });
        }
    }

    private void tellPeer(Consumer<SimConnectionId> news) {
        link.send(() -> {
            if (peer != null) {
                news.accept(peer);
            }
        });
    }

    private SimReliablePair pairIn(State needed) {
        if (state != needed || pair == null) {
            throw world.breach(this + " must be " + needed + " and have a queue pair, but is " + state);
        }
        pair.checkUsable();
        return pair;
    }

    private byte[] pad(byte[] data, int limit, int paddedLength) {
        if (data.length > limit) {
            throw new IllegalArgumentException(data.length + " bytes of private data; the limit is " + limit);
        }
        return Arrays.copyOf(data, device.machine.model.padsPrivateData() ? paddedLength : data.length);
    }

    @Override
    public void close() {
        if (device.machine.closed(this)) {
            if (pair != null && !pair.closed()) {
                throw world.breach(this + " was closed before its queue pair");
            }
            world.log(() -> this + " closes");
            closed = true;
            onKilled();
        }
    }

    @Override
    public void onKilled() {
        switch (state) {
            case REQUESTED -> tellPeer(other -> other.onRejected(NO_DATA));
            case CONNECTING, ACCEPTED, ESTABLISHED -> tellPeer(SimConnectionId::onPeerClosed);
            case RESOLVING, RESOLVED, OVER -> {}
        }
        state = State.OVER;
    }

    @Override
    public String toString() {
        return device.machine + " connection " + local.getPort() + ">" + remote.getPort();
    }
}
