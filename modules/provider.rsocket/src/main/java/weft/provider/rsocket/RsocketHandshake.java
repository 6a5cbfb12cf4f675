package weft.provider.rsocket;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.fabric.Reason;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RsocketGreeting;
import weft.provider.support.link.Session;

/** Connects or accepts one connection, exchanges the private data, and owns the connection identifier. */
final class RsocketHandshake implements ConnectionHandler {
    // These are librdmacm's options, except that iWARP gets one remote read, with which it opens a connection.
    private static final PathOptions PATH = new PathOptions(0, 0, 0, 7, PathOptions.FOR_EVER);
    private static final PathOptions IWARP_PATH = new PathOptions(0, 1, 1, 7, PathOptions.FOR_EVER);

    private final Session session;
    private final RsocketLink link;
    private final RsocketGreeting greeting;
    private @Nullable ConnectionId id;

    RsocketHandshake(Session session, RsocketLink link, byte[] privateData) {
        this.session = session;
        this.link = link;
        this.greeting = new RsocketGreeting(session.options().kind(), privateData);
    }

    void connect(InetSocketAddress remote) throws DeviceException {
        id = session.device().resolve(remote, this);
    }

    void accept(ConnectionId request, ConnectionData peer) throws IOException {
        id = request;
        byte[] reply;
        try {
            reply = prepare(request);
        } catch (DeviceException e) {
            if (e.fault() == Fault.NO_RESOURCES) {
                id = null;
                request.rejectForResources(new RsocketGreeting(greeting.kind(), new byte[0]).encode());
            }
            throw e;
        }
        link.onPeerKnown(peer);
        request.accept(reply, path(request), this);
    }

    private byte[] prepare(ConnectionId routed) throws DeviceException {
        session.routed(routed.localAddress());
        return link.prepare(routed).describe(greeting).encode();
    }

    private static PathOptions path(ConnectionId routed) {
        return routed.adapter().limits().immediateData() ? PATH : IWARP_PATH;
    }

    @Override
    public void onResolved() {
        session.locked(() -> {
            ConnectionId routed = Objects.requireNonNull(id);
            routed.connect(prepare(routed), path(routed));
        });
    }

    @Override
    public void onEstablished(byte[] privateData) {
        session.locked(() -> {
            if (!link.knowsPeer()) {
                ConnectionData peer = ConnectionData.decode(privateData);
                if (peer.greeting().kind() != greeting.kind()) {
                    session.fail(Reason.REJECTED, mismatch(peer.greeting()));
                    return;
                }
                session.routed(Objects.requireNonNull(id).localAddress());
                session.peerData(peer.greeting().data());
                link.onPeerKnown(peer);
            }
            link.onEstablished();
        });
    }

    @Override
    public void onRejected(byte[] privateData) {
        session.locked(() -> {
            RsocketGreeting answer = RsocketGreeting.decode(privateData, 0);
            session.peerData(answer.data());
            session.fail(
                    Reason.REJECTED,
                    answer.kind() == greeting.kind() ? "the listener rejected the connection" : mismatch(answer));
        });
    }

    private String mismatch(RsocketGreeting other) {
        return "the listener takes " + other.kind() + " connections, not " + greeting.kind() + "; use the same kind";
    }

    @Override
    public void onFailed(DeviceException cause) {
        session.locked(() -> session.fail(cause));
    }

    @Override
    public void onDisconnected() {
        session.locked(link::onDisconnected);
    }

    void close() {
        if (id != null) {
            id.close();
        }
    }
}
