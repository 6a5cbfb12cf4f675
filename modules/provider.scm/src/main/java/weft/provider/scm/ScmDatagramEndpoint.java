package weft.provider.scm;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.device.Settings;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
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
        return new ScmDatagramPeer(this, remote, true);
    }

    @Override
    protected void seek(DatagramPeer peer) throws IOException {
        ((ScmDatagramPeer) peer).connect(fabric.host(), fabric.settings(), limiter);
    }

    @Override
    protected void onDatagram(
            MemorySegment memory, long offset, int length, long gidHigh, long gidLow, int lid, int number) {
        deliver(memory, offset, length, find(gidHigh, gidLow, key(lid, number)));
    }

    static long key(int lid, int number) {
        return (long) lid << Integer.SIZE | number;
    }

    Device device() {
        return device;
    }

    EndpointInfo offer() {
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
        ScmDatagramPeer peer = new ScmDatagramPeer(this, new InetSocketAddress(host, port), false);
        queue.enter();
        try {
            QueuePairAddress pair = request.pair();
            boolean known = find(pair.gidHigh(), pair.gidLow(), key(pair.lid(), pair.number())) != null;
            if (admit(peer)) {
                peer.limitTo(acceptor.timeoutNanos);
                peer.locked(() -> peer.answer(accepted.take(), request, known));
            } else {
                fabric.counters().increment("requests_refused");
                accepted.refuse(RejectReason.BUSY);
            }
        } finally {
            queue.exit();
        }
    }
}
