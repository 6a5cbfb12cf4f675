package weft.provider.o2ib;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;

/** A CONNREQ for an endpoint, which has passed the protocol's rules and waits for the program. */
final class EndpointRequest implements InboundConnection {
    private final ProtocolContext fabric;
    private final Device device;
    private final ConnectionId id;
    private final InetSocketAddress remote;
    private final Admission admission;
    private final Terms terms;
    private final Tuning tuning;

    EndpointRequest(
            ProtocolContext fabric, Device device, ConnectionId id, Admission admission, Terms terms, Tuning tuning) {
        this.fabric = fabric;
        this.device = device;
        this.id = id;
        this.remote = id.remoteAddress();
        this.admission = admission;
        this.terms = terms;
        this.tuning = tuning;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public byte[] privateData() {
        return new byte[0];
    }

    @Override
    public Link accept(Session session, byte[] privateData) {
        Site site = new Site(fabric, session.queue(), tuning, session::wake);
        return new EndpointLink(session, site, new EndpointLink.Opening() {
            private @Nullable Connection accepted;

            @Override
            public void start() throws DeviceException {
                session.routed(id.localAddress());
                accepted = admission.accept(site, terms, Watchdog.Patience.WHILE_HEARD);
            }

            @Override
            public @Nullable Connection poll() {
                Connection connection = accepted;
                accepted = null;
                return connection;
            }

            @Override
            public void close() {
                if (accepted != null) {
                    accepted.close();
                    accepted.discard();
                }
            }
        });
    }

    @Override
    public void reject(byte[] privateData) {
        admission.reject(Rejection.Why.NO_RESOURCES);
    }
}
