package weft.provider.o2ib;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import weft.fabric.EndpointKind;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** The provider's part of one fabric. */
final class O2ibProtocol implements Protocol {
    private final ProtocolContext fabric;
    private final Tuning tuning;
    private final long stamp;

    O2ibProtocol(ProtocolContext fabric, Tuning tuning) {
        this.fabric = fabric;
        this.tuning = tuning;
        this.stamp = fabric.host().epochMicros();
    }

    @Override
    public EndpointKind nativeKind() {
        return EndpointKind.MESSAGE;
    }

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        Site site = new Site(fabric, session.queue(), Tuning.of(session.settings(), tuning.order()), session::wake);
        return new EndpointLink(session, site, new Outgoing(session, site, remote, stamp));
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        return EndpointListener.listen(fabric, local, requests, Tuning.of(requests.settings(), tuning.order()), stamp);
    }

    @Override
    public <T> Optional<T> extension(Class<T> type) {
        LNet lnet = (local, queue) -> Node.start(fabric, fabric.queues().own(queue), tuning, local);
        return type == LNet.class ? Optional.of(type.cast(lnet)) : Optional.empty();
    }
}
