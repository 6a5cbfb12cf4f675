package weft.provider.rsocket;

import java.net.InetSocketAddress;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Session;

/**
 * A peer's request, decoded and of the listener's kind.
 *
 * @param device what it came over
 * @param id its identifier
 * @param peer what it said
 */
record RsocketRequest(Device device, ConnectionId id, ConnectionData peer) implements InboundConnection {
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
        id.reject(new Greeting(peer.greeting().kind(), privateData).encode());
    }
}
