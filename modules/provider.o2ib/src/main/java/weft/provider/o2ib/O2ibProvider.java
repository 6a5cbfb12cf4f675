package weft.provider.o2ib;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import weft.device.Setting;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricContext;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.endpoint.EndpointFraming;
import weft.provider.o2ib.endpoint.O2ibLink;
import weft.provider.o2ib.endpoint.O2ibListener;
import weft.provider.o2ib.lnet.LNet;
import weft.provider.o2ib.node.LocalNode;
import weft.provider.support.BuiltInProvider;
import weft.provider.support.FabricCore;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** Lustre's o2iblnd: small messages under credits, and bulk data by RDMA after a rendezvous. */
public final class O2ibProvider extends BuiltInProvider {
    private final ByteOrder order;

    /** For {@link ServiceLoader}. */
    public O2ibProvider() {
        this(ByteOrder.nativeOrder());
    }

    /** Creates a provider that sends in the given byte order, for tests. */
    O2ibProvider(ByteOrder order) {
        // A CONNREQ fills all of InfiniBand's private data, which leaves none for the program.
        super("o2ib", 30, new FabricLimits(0, EndpointFraming.LARGEST_MESSAGE));
        this.order = order;
    }

    @Override
    public List<Setting<?>> settings() {
        return O2ibTunables.SETTINGS;
    }

    @Override
    public Fabric open(FabricContext context) throws FabricException {
        O2ibTunables tunables = O2ibTunables.of(context.settings(), order);
        return FabricCore.open(
                this,
                context,
                CoreSettings.POLLING_TIME,
                parts -> new O2ibProtocol(parts, tunables, parts.host().epochMicros()));
    }

    /** The provider's part of one fabric. Its endpoints share one incarnation stamp. */
    private record O2ibProtocol(ProtocolContext fabric, O2ibTunables tunables, long stamp) implements Protocol {

        @Override
        public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
            O2ibEnvironment env = new O2ibEnvironment(session, O2ibTunables.of(session.settings(), tunables.order()));
            return new O2ibLink(session, env, link -> link.dial(remote, stamp));
        }

        @Override
        public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
            O2ibTunables own = O2ibTunables.of(requests.settings(), tunables.order());
            return new O2ibListener(fabric, requests, own, stamp).listen(local);
        }

        @Override
        public <T> Optional<T> extension(Class<T> type) {
            LNet lnet =
                    (local, queue) -> LocalNode.start(fabric, fabric.queues().own(queue), tunables, local);
            return type == LNet.class ? Optional.of(type.cast(lnet)) : Optional.empty();
        }
    }
}
