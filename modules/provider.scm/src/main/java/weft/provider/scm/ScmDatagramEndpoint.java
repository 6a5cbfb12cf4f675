package weft.provider.scm;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.scm.ScmAcceptor.AcceptedSocket;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.datagram.DatagramPeer;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;

/** A datagram endpoint. It keeps no handshake state, because each peer has its own socket and deadline. */
final class ScmDatagramEndpoint extends AbstractDatagramEndpoint {
    private static final int QUEUE_KEY = 0x78654321;

    private final HandshakeLimiter limiter;
    private final ScmAcceptor acceptor;
    private final byte[] privateData;

    ScmDatagramEndpoint(
            ProtocolContext fabric,
            ProgressQueue queue,
            Device device,
            Adapter adapter,
            EndpointOptions options,
            HandshakeLimiter limiter)
            throws DeviceException {
        super(fabric, queue, device, adapter, fabric.settings(options), QUEUE_KEY);
        this.limiter = limiter;
        this.privateData = options.privateData();
        Settings settings = fabric.settings(options);
        this.acceptor = new ScmAcceptor(fabric, settings, EndpointKind.DATAGRAM, List.of(device), this::onRequest);
    }

    @Override
    public int maxSize() {
        return mtu();
    }

    @Override
    protected BoundPort listen(InetSocketAddress local) throws IOException {
        return acceptor.listen(local);
    }

    @Override
    protected DatagramPeer createPeer(InetSocketAddress remote) {
        return new ScmDatagramPeer(remote, true);
    }

    @Override
    protected void seek(DatagramPeer peer) throws IOException {
        ((ScmDatagramPeer) peer).connect();
    }

    @Override
    protected void onDatagram(
            MemorySegment memory, long offset, int length, long gidHigh, long gidLow, int lid, int number) {
        deliver(memory, offset, length, find(gidHigh, gidLow, key(lid, number)));
    }

    private static long key(int lid, int number) {
        return (long) lid << Integer.SIZE | number;
    }

    private EndpointInfo offer() {
        int port = localAddress().port();
        return new EndpointInfo(
                EndpointKind.DATAGRAM, device.name(), pairAddress(), pairAddress(), mtu(), 0, port, privateData);
    }

    private void onRequest(AcceptedSocket accepted, EndpointInfo request, Device device) {
        InetAddress host = accepted.remote().getAddress();
        if (!device.reaches(host)) {
            accepted.refuse(RejectReason.NO_DEVICE);
            return;
        }
        int port = request.port() != 0 ? request.port() : accepted.remote().getPort();
        ScmDatagramPeer peer = new ScmDatagramPeer(new InetSocketAddress(host, port), false);
        queue.locked(() -> {
            QueuePairAddress pair = request.pair();
            boolean known = find(pair.gidHigh(), pair.gidLow(), key(pair.lid(), pair.number())) != null;
            if (admit(peer)) {
                peer.limitTo(acceptor.timeoutNanos);
                peer.locked(() -> peer.answer(accepted.take(), request, known));
            } else {
                fabric.counters().increment("requests_refused");
                accepted.refuse(RejectReason.BUSY);
            }
        });
    }

    /** One peer of a datagram endpoint, and the address exchange with it. A resolved peer holds no socket or timer. */
    private final class ScmDatagramPeer extends DatagramPeer implements ScmConnector.Owner {
        private final InetSocketAddress remote;
        private ScmState state = ScmState.ACCEPTED;
        private @Nullable ScmConnector connector;
        private @Nullable ControlChannel control;

        ScmDatagramPeer(InetSocketAddress remote, boolean asked) {
            super(ScmDatagramEndpoint.this, remote, asked);
            this.remote = remote;
        }

        void connect() throws IOException {
            if (!device.reaches(remote.getAddress())) {
                throw new FabricException(
                        Reason.UNREACHABLE,
                        "that host is out of reach of " + device.name() + "; bind on another device");
            }
            connector = new ScmConnector(fabric.host(), fabric.settings(), limiter, remote, this);
            connector.start();
        }

        @Override
        public EndpointInfo request(InetSocketAddress local) {
            return offer();
        }

        @Override
        public void onReply(EndpointInfo reply, ControlChannel socket) throws IOException {
            control = socket;
            reply.requireMatch(EndpointKind.DATAGRAM, device);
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
            socket.write(ScmWire.encode(ScmWire.REPLY, offer(), socket.socket().localAddress()));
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
            recognise(pair.gidHigh(), pair.gidLow(), key(pair.lid(), pair.number()));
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
}
