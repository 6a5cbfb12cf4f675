package weft.provider.rsocket;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.List;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.Settings;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.provider.rsocket.datagram.RsocketDatagrams;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RsocketGreeting;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;

/** Makes rsocket's links and listeners. */
record RsocketProtocol(ProtocolContext fabric) implements Protocol {

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        return new RsocketLink(session, privateData, handshake -> handshake.connect(remote));
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        return DeviceListeners.listen(local, requests, (device, id) -> onRequest(requests, device, id));
    }

    @Override
    public DatagramEndpoint bind(
            InetSocketAddress local, List<Device> devices, ProgressQueue queue, EndpointOptions options)
            throws IOException {
        Settings settings = fabric.settings(options);
        return AbstractDatagramEndpoint.bind(
                local,
                devices,
                queue,
                (device, adapter) ->
                        new RsocketDatagrams(fabric, queue, device, adapter, local.getAddress(), settings));
    }

    private void onRequest(RequestSink requests, Device device, ConnectionId id) {
        EndpointKind kind = requests.options().kind();
        try {
            ConnectionData peer = ConnectionData.decode(id.requestData());
            if (peer.greeting().kind() == kind) {
                requests.offer(new Request(device, id, peer));
                return;
            }
            fabric.counters().increment("requests_of_another_kind");
        } catch (ProtocolException _) {
            fabric.counters().increment("requests_malformed");
        }
        id.reject(new RsocketGreeting(kind, new byte[0]).encode());
    }

    /** A peer's connection request, decoded and of the listener's kind. */
    private record Request(Device device, ConnectionId id, ConnectionData peer) implements InboundConnection {
        @Override
        public InetSocketAddress remoteAddress() {
            return id.remoteAddress();
        }

        @Override
        public byte[] privateData() {
            return peer.greeting().data();
        }

        @Override
        public Link accept(Session session, byte[] privateData) {
            return new RsocketLink(session, privateData, handshake -> handshake.accept(id, peer));
        }

        @Override
        public void reject(byte[] privateData) {
            id.reject(new RsocketGreeting(peer.greeting().kind(), privateData).encode());
        }
    }
}
