package weft.device.tcp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.Timers;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.internal.BaseConnectionId;
import weft.device.internal.ConnectionNotifier;
import weft.device.tcp.socket.MpaHandshake;
import weft.device.tcp.socket.TcpFailures;
import weft.device.tcp.socket.TcpSockets;
import weft.device.tcp.wire.MpaFrame;
import weft.device.tcp.wire.TcpPairError;

/** A connection made by address and port. Resolving is TCP's connect; the request and the reply are MPA's. */
final class TcpConnectionId extends BaseConnectionId {
    private static final int PAUSES_PER_TIMEOUT = 20;

    private final TcpSockets sockets;
    private final TcpDevice device;
    private final MpaHandshake handshake;
    private final @Nullable MpaFrame request;
    private final ConnectionNotifier events;

    private volatile @Nullable TcpReliablePair pair;
    private volatile Timers.@Nullable Entry deadline;
    private volatile boolean resolved;
    private volatile boolean spoken;

    /** Wraps a request that a listener received, or with null a handshake that has yet to dial. */
    TcpConnectionId(TcpDevice device, MpaHandshake handshake, @Nullable MpaFrame request) {
        super(handshake.local(), handshake.remote(), request == null ? NO_DATA : request.privateData());
        this.device = device;
        this.handshake = handshake;
        this.request = request;
        sockets = device.sockets;
        events = new ConnectionNotifier(device.host);
        resolved = request != null;
    }

    static TcpConnectionId resolve(TcpDevice device, InetSocketAddress remote, ConnectionHandler handler)
            throws DeviceException {
        TcpConnectionId id = new TcpConnectionId(device, MpaHandshake.to(device.sockets, remote), null);
        id.events.deliverTo(handler);
        id.handshake.dial(id::onResolved, id::onFailed);
        return id;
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
    public ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config) throws DeviceException {
        if (!(domain instanceof TcpDomain own)) {
            throw new IllegalArgumentException("cannot create a queue pair in a domain of another device");
        }
        if (pair != null || !resolved || events.isClosed()) {
            throw new IllegalStateException("the identifier has a queue pair already, is not resolved or is closed");
        }
        TcpReliablePair created = own.createPair(config);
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
                (result, data) -> own.locked(() -> {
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
        MpaFrame reply = request.acceptance(sockets.wantsCrc, privateData);
        sockets.checkOpen();
        if (reply.peerToPeer()) {
            deadline = sockets.loop.schedule(sockets.timeout.toNanos(), () -> {
                handshake.close();
                onFailed(new SocketException("the peer fell silent during set-up"));
            });
        } else {
            // This peer sends nothing until its program does, which may be waiting for ours. MPA has us wait so that
            // the peer can finish its set-up, and after a pause it has.
            deadline = sockets.loop.schedule(sockets.timeout.toNanos() / PAUSES_PER_TIMEOUT, handshake::speakFirst);
            events.established(NO_DATA);
        }
        handshake.accept(request, reply, result -> onHeard(own, result), this::onFailed);
    }

    private void onHeard(TcpReliablePair own, MpaHandshake.Result result) {
        cancelDeadline();
        own.locked(() -> {
            own.attach(result, events::disconnected);
            events.established(NO_DATA);
        });
    }

    private TcpReliablePair speak(byte[] privateData) {
        ConnectionNotifier.checkPrivateData(privateData, MpaFrame.MAX_PRIVATE_DATA);
        TcpReliablePair own = pair;
        if (own == null || spoken || events.isClosed()) {
            throw new IllegalStateException("the identifier has no queue pair, has been used already or is closed");
        }
        spoken = true;
        return own;
    }

    @Override
    public void reject(byte[] privateData) {
        ConnectionNotifier.checkPrivateData(privateData, MpaFrame.MAX_PRIVATE_DATA);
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
            own.locked(own::fail);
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
        DeviceException failure = TcpFailures.ofConnect(remote, cause);
        TcpReliablePair own = pair;
        if (own != null && request != null) { // Only the accepting side can have sends waiting.
            own.locked(() -> own.enterError(new TcpPairError(Status.PEER_GONE, String.valueOf(cause.getMessage()))));
        }
        events.failed(failure);
    }
}
