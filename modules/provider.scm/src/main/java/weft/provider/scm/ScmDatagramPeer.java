package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.datagram.DatagramPeer;

/** One peer of a datagram endpoint, and the address exchange with it. A resolved peer holds no socket or timer. */
final class ScmDatagramPeer extends DatagramPeer implements ScmConnector.Owner {
    private final ScmDatagramEndpoint endpoint;
    private final InetSocketAddress remote;
    private ScmState state = ScmState.ACCEPTED;
    private @Nullable ScmConnector connector;
    private @Nullable ControlChannel control;

    ScmDatagramPeer(ScmDatagramEndpoint endpoint, InetSocketAddress remote, boolean asked) {
        super(endpoint, remote, asked);
        this.endpoint = endpoint;
        this.remote = remote;
    }

    void connect(Host host, Settings settings, HandshakeLimiter limiter) throws IOException {
        if (!endpoint.device().reaches(remote.getAddress())) {
            throw new FabricException(
                    Reason.UNREACHABLE,
                    "that host is out of reach of " + endpoint.device().name() + "; bind on another device");
        }
        connector = new ScmConnector(host, settings, limiter, remote, this);
        connector.start();
    }

    @Override
    public EndpointInfo request(InetSocketAddress local) {
        return endpoint.offer();
    }

    @Override
    public void onReply(EndpointInfo reply, ControlChannel socket) throws IOException {
        control = socket;
        reply.requireMatch(EndpointKind.DATAGRAM, endpoint.device());
        recordAddress(reply);
        socket.write(ScmWire.READY);
        finish();
    }

    /**
     * Answers a request.
     *
     * @param known whether the endpoint has that queue pair as a peer already, and so needs no second entry for it
     */
    void answer(ControlChannel socket, EndpointInfo request, boolean known) throws IOException {
        control = socket;
        recordAddress(request); // This precedes the reply, because a datagram can overtake the confirmation.
        socket.write(
                ScmWire.encode(ScmWire.REPLY, endpoint.offer(), socket.socket().localAddress()));
        socket.watch(() -> locked(() -> {
            if (control == null || !socket.has(Integer.BYTES)) {
                return;
            }
            if (!ScmWire.isReady(socket.word(0))) {
                throw new ProtocolException("the peer sent something else than its confirmation");
            }
            finish();
            if (known) {
                close();
            }
        }));
    }

    private void recordAddress(EndpointInfo peer) throws DeviceException {
        QueuePairAddress pair = peer.pair();
        routeTo(pair, peer.mtu());
        recognise(pair.gidHigh(), pair.gidLow(), ScmDatagramEndpoint.key(pair.lid(), pair.number()));
        onIntroduced(peer.privateData());
    }

    private void finish() {
        release();
        state = ScmState.RELEASED;
        onResolved();
    }

    @Override
    protected String state() {
        return (connector != null ? connector.state() : state).name();
    }

    @Override
    protected void release() {
        if (connector != null) {
            connector.close();
            connector = null;
        }
        if (control != null) {
            control.close();
            control = null;
        }
    }
}
