package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.datagram.DatagramPeer;
import weft.provider.support.link.ProtocolContext;

/** One peer of a datagram endpoint, and the exchange of addresses with it. Afterwards it holds no socket or timer. */
final class Resolution extends DatagramPeer implements Dial.Caller {
    private final ScmDatagrams endpoint;
    private final InetSocketAddress remote;
    private State state = State.ACCEPTED;
    private @Nullable Dial dial;
    private @Nullable Control control;

    Resolution(ScmDatagrams endpoint, InetSocketAddress remote, boolean asked) {
        super(endpoint, remote, asked);
        this.endpoint = endpoint;
        this.remote = remote;
    }

    void ask(ProtocolContext fabric, Pacer pacer) throws IOException {
        if (!endpoint.device().reaches(remote.getAddress())) {
            throw new FabricException(
                    Reason.UNREACHABLE,
                    "that host is out of reach of " + endpoint.device().name() + "; bind on another device");
        }
        dial = new Dial(fabric.host(), fabric.settings(), pacer, remote, this);
        dial.start();
    }

    @Override
    public Offer request(InetSocketAddress local) {
        return endpoint.offer();
    }

    @Override
    public void onRejected(byte[] privateData) {}

    @Override
    public void onReply(Offer reply, Control socket) throws IOException {
        control = socket;
        reply.requireMatch(EndpointKind.DATAGRAM, endpoint.device());
        meet(reply);
        socket.write(Wire.READY);
        finish();
    }

    /**
     * Answers a request.
     *
     * @param known whether the endpoint has that queue pair as a peer already, and so needs no second entry for it
     */
    void answer(Control socket, Offer request, boolean known) throws IOException {
        control = socket;
        meet(request); // Before the reply, since a datagram can overtake the confirmation.
        socket.write(Wire.encode(Wire.REPLY, endpoint.offer(), socket.socket().localAddress()));
        socket.watch(() -> locked(() -> {
            if (control == null || !socket.has(Integer.BYTES)) {
                return;
            }
            if (!Wire.isReady(socket.word(0))) {
                throw new ProtocolException("the peer sent something else than its confirmation");
            }
            finish();
            if (known) {
                close();
            }
        }));
    }

    private void meet(Offer peer) throws DeviceException {
        QueuePairAddress pair = peer.pair();
        routeTo(pair, peer.mtu());
        recognise(pair.gidHigh(), pair.gidLow(), ScmDatagrams.key(pair.lid(), pair.number()));
        onIntroduced(peer.privateData());
    }

    private void finish() {
        release();
        state = State.RELEASED;
        onResolved();
    }

    @Override
    protected String state() {
        return (dial != null ? dial.state() : state).name();
    }

    @Override
    protected void release() {
        if (dial != null) {
            dial.close();
            dial = null;
        }
        if (control != null) {
            control.close();
            control = null;
        }
    }
}
