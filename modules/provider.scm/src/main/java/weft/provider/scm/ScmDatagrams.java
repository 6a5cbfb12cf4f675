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
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.datagram.DatagramPeer;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;

/** A datagram endpoint. It refers to no request: each of its peers has a socket and a deadline of its own. */
final class ScmDatagrams extends AbstractDatagramEndpoint {
    private static final int QUEUE_KEY = 0x78654321;

    private final Pacer pacer;
    private final Acceptor acceptor;
    private final byte[] privateData;

    ScmDatagrams(
            ProtocolContext fabric,
            ProgressQueue queue,
            Device device,
            Adapter adapter,
            EndpointOptions options,
            Pacer pacer)
            throws DeviceException {
        super(fabric, queue, device, adapter, fabric.settings(options), QUEUE_KEY);
        this.pacer = pacer;
        this.privateData = options.privateData();
        this.acceptor = new Acceptor(
                fabric,
                fabric.settings(options),
                EndpointKind.DATAGRAM,
                List.of(device),
                (applicant, request, _) -> onRequest(applicant, request));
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
        return new Resolution(this, remote, true);
    }

    @Override
    protected void seek(DatagramPeer peer) throws IOException {
        ((Resolution) peer).ask(fabric, pacer);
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

    Offer offer() {
        int port = localAddress().port();
        return new Offer(
                EndpointKind.DATAGRAM, device.name(), pairAddress(), pairAddress(), mtu(), 0, port, privateData);
    }

    private void onRequest(Applicant applicant, Offer request) {
        InetAddress host = applicant.remote().getAddress();
        if (!device.reaches(host)) {
            applicant.refuse(Refusal.NO_DEVICE);
            return;
        }
        int port = request.port() != 0 ? request.port() : applicant.remote().getPort();
        Resolution peer = new Resolution(this, new InetSocketAddress(host, port), false);
        queue.enter();
        try {
            QueuePairAddress pair = request.pair();
            boolean known = find(pair.gidHigh(), pair.gidLow(), key(pair.lid(), pair.number())) != null;
            if (admit(peer)) {
                peer.limitTo(acceptor.patienceNanos);
                peer.locked(() -> peer.answer(applicant.take(), request, known));
            } else {
                fabric.counters().increment("requests_refused");
                applicant.refuse(Refusal.BUSY);
            }
        } finally {
            queue.exit();
        }
    }
}
