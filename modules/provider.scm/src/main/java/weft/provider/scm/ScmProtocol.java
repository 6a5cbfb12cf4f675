package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import weft.device.Device;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.SharedReceives;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.reliable.ReceivePool;

/** Makes scm's links, listeners and datagram endpoints. */
final class ScmProtocol implements Protocol {
    private final ProtocolContext fabric;
    private final Pacer pacer;

    ScmProtocol(ProtocolContext fabric) {
        this.fabric = fabric;
        this.pacer = new Pacer(fabric.host(), fabric.settings().get(ScmSettings.HANDSHAKES));
    }

    @Override
    public EndpointKind nativeKind() {
        return EndpointKind.MESSAGE;
    }

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        return new ActiveLink(session, pacer, remote, privateData);
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        List<Device> serving = requests.candidatesAt(local.getAddress());
        EndpointKind kind = requests.options().kind();
        Acceptor acceptor = new Acceptor(fabric, requests.settings(), kind, serving, (applicant, request, device) -> {
            applicant.hold(requests.offer(new ReliableRequest(applicant, request, device)));
        });
        return acceptor.listen(local);
    }

    @Override
    public DatagramEndpoint bind(
            InetSocketAddress local, List<Device> devices, ProgressQueue queue, EndpointOptions options)
            throws IOException {
        return AbstractDatagramEndpoint.bind(
                local,
                devices,
                queue,
                (device, adapter) -> new ScmDatagrams(fabric, queue, device, adapter, options, pacer));
    }

    @Override
    public SharedReceives createSharedReceives(ProgressQueue queue, int depth) throws IOException {
        return ReceivePool.create(fabric, queue, depth);
    }
}
