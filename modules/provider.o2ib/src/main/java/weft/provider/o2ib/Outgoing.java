package weft.provider.o2ib;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.provider.support.link.Session;

/** How a connecting endpoint comes by its connection. */
final class Outgoing implements EndpointLink.Opening {
    private final Session session;
    private final Site site;
    private final InetSocketAddress remote;
    private final long stamp;
    private @Nullable Dialer dialer;

    Outgoing(Session session, Site site, InetSocketAddress remote, long stamp) {
        this.session = session;
        this.site = site;
        this.remote = remote;
        this.stamp = stamp;
    }

    @Override
    public void start() {
        int network = Nid.networkFor(session.options().kind());
        Negotiation negotiation = new Negotiation(site.tuning(), stamp, Nid.of(network, remote.getAddress()), 0);
        dialer = new Dialer(
                site,
                session.device(),
                remote,
                negotiation,
                local -> Nid.of(network, local),
                Watchdog.Patience.WHILE_HEARD);
    }

    @Override
    public @Nullable Connection poll() throws IOException {
        Dialer started = Objects.requireNonNull(dialer);
        InetSocketAddress local = started.localAddress();
        if (local != null) {
            session.routed(local);
        }
        return started.poll();
    }

    @Override
    public void close() {
        if (dialer != null) {
            dialer.close();
        }
    }
}
