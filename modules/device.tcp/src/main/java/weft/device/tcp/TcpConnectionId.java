package weft.device.tcp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Timers;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.internal.ConnectionEvents;

/** A connection made by address and port. Resolving is TCP's connect; the request and the reply are MPA's. */
final class TcpConnectionId implements ConnectionId {
    private static final byte[] NO_DATA = {};

    private final TcpDevice device;
    private final Handshake handshake;
    private final @Nullable Greeting request;
    private final ConnectionEvents events;

    private volatile @Nullable TcpReliablePair pair;
    private volatile Timers.@Nullable Entry deadline;
    private volatile boolean resolved;
    private volatile boolean spoken;

    /** Starts to connect. */
    TcpConnectionId(TcpDevice device, InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        this.device = device;
        events = new ConnectionEvents(device.host());
        events.deliverTo(handler);
        request = null;
        handshake = Handshake.to(device, remote);
        handshake.dial(this::onResolved, this::onFailed);
    }

    /** Wraps a request that a listener received. */
    TcpConnectionId(TcpDevice device, Handshake handshake, Greeting request) {
        this.device = device;
        this.handshake = handshake;
        this.request = request;
        events = new ConnectionEvents(device.host());
        resolved = true;
    }

    private void onResolved() {
        resolved = true;
        events.resolved();
    }

    @Override
    public Adapter adapter() {
        if (!resolved) {
            throw new IllegalStateException("the route is not known yet; wait for onResolved");
        }
        return device.adapterAt(handshake.local().getAddress());
    }

    @Override
    public InetSocketAddress localAddress() {
        return handshake.local();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return handshake.remote();
    }

    @Override
    public byte[] requestData() {
        return request == null ? NO_DATA : request.privateData().clone();
    }

    @Override
    public ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config) throws DeviceException {
        if (!(domain instanceof Domain own)) {
            throw new IllegalArgumentException("cannot create a queue pair in a domain of another device");
        }
        if (pair != null || !resolved || events.isClosed()) {
            throw new IllegalStateException("the identifier has a queue pair already, is not resolved or is closed");
        }
        TcpReliablePair created = new TcpReliablePair(own, config);
        pair = created;
        return created;
    }

    @Override
    public void connect(byte[] privateData, PathOptions options) {
        if (request != null) {
            throw new IllegalStateException("cannot connect a request; accept or reject it");
        }
        TcpReliablePair own = speak(privateData);
        handshake.request(
                privateData.clone(),
                events::rejected,
                (result, data) -> own.queue.locked(() -> {
                    own.allowPosts(options);
                    own.attach(result, events::disconnected);
                    events.established(data);
                }),
                this::onFailed);
    }

    @Override
    public void accept(byte[] privateData, PathOptions options, ConnectionHandler handler) throws DeviceException {
        if (request == null) {
            throw new IllegalStateException("cannot accept on the connecting side");
        }
        TcpReliablePair own = speak(privateData);
        events.deliverTo(handler);
        own.allowPosts(options);
        Greeting reply = request.acceptance(device.wantsCrc(), privateData);
        if (reply.peerToPeer()) {
            deadline = device.loop().schedule(device.timeout().toNanos(), () -> {
                handshake.close();
                onFailed(new SocketException("the peer fell silent during set-up"));
            });
        } else {
            events.established(NO_DATA); // Such a peer speaks when its program does, which may be much later.
        }
        handshake.accept(request, reply, result -> onHeard(own, result), this::onFailed);
    }

    private void onHeard(TcpReliablePair own, Handshake.Result result) {
        cancelDeadline();
        own.queue.locked(() -> {
            own.attach(result, events::disconnected);
            events.established(NO_DATA);
        });
    }

    private TcpReliablePair speak(byte[] privateData) {
        ConnectionEvents.checkPrivateData(privateData, Greeting.MAX_PRIVATE_DATA);
        TcpReliablePair own = pair;
        if (own == null || spoken || events.isClosed()) {
            throw new IllegalStateException("the identifier has no queue pair, has been used already or is closed");
        }
        spoken = true;
        return own;
    }

    @Override
    public void reject(byte[] privateData) {
        ConnectionEvents.checkPrivateData(privateData, Greeting.MAX_PRIVATE_DATA);
        if (request == null || spoken) {
            throw new IllegalStateException("only an unanswered request can be rejected");
        }
        handshake.reject(request, privateData);
        close();
    }

    @Override
    public void close() {
        events.close();
        cancelDeadline();
        if (request != null && !spoken) {
            handshake.reject(request, NO_DATA);
        }
        handshake.close();
        TcpReliablePair own = pair;
        if (own != null) {
            own.queue.locked(own::fail);
        }
    }

    private void cancelDeadline() {
        Timers.Entry timer = deadline;
        if (timer != null) {
            timer.cancel();
        }
    }

    private void onFailed(IOException cause) {
        cancelDeadline();
        DeviceException failure = Failures.ofConnect(handshake.remote(), cause);
        TcpReliablePair own = pair;
        if (own != null && request != null) { // Only the accepting side can have sends waiting.
            own.queue.locked(() -> own.breakDown(new Breakage(Status.PEER_GONE, String.valueOf(cause.getMessage()))));
        }
        events.failed(failure);
    }
}
