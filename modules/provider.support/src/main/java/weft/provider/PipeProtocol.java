package weft.provider;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.fabric.EndpointKind;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** A {@link StreamProvider} in the terms of Weft's own providers. */
record PipeProtocol(StreamProvider provider, ProtocolContext fabric) implements Protocol {

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        return new PipeLink(session, provider.connect(new PipeContext(session), remote, privateData));
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        EndpointKind kind = requests.options().kind();
        return DeviceListeners.listen(local, requests, (device, id) -> {
            try {
                requests.offer(new Request(provider, device, id, kind, provider.examine(id, kind)));
            } catch (ProtocolException _) {
                fabric.counters().increment("requests_malformed");
                provider.reject(id, kind, new byte[0]);
            }
        });
    }

    private record Request(
            StreamProvider provider, Device device, ConnectionId id, EndpointKind kind, byte[] privateData)
            implements InboundConnection {
        @Override
        public InetSocketAddress remoteAddress() {
            return id.remoteAddress();
        }

        @Override
        public Link accept(Session session, byte[] answer) {
            return new PipeLink(session, provider.accept(new PipeContext(session), id, answer));
        }

        @Override
        public void reject(byte[] answer) {
            provider.reject(id, kind, answer);
        }
    }
}
