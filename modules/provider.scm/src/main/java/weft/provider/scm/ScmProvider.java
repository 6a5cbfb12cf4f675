package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import weft.device.Device;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.DatagramEndpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.SharedReceives;
import weft.fabric.spi.FabricContext;
import weft.provider.support.BuiltInProvider;
import weft.provider.support.FabricCore;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.datagram.AbstractDatagramEndpoint;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.reliable.ReceivePool;

/** Queue pairs whose addresses are exchanged over a TCP socket, as DAPL's {@code libdaploscm} does it. */
public final class ScmProvider extends BuiltInProvider {
    private static final int LONGEST_MESSAGE = 1 << 30;

    public ScmProvider() {
        super(
                "scm",
                10,
                new FabricLimits(ScmWire.MOST_DATA, LONGEST_MESSAGE),
                Capability.REMOTE_WRITE,
                Capability.REMOTE_READ,
                Capability.ATOMICS,
                Capability.DATAGRAMS,
                Capability.SHARED_RECEIVES);
    }

    @Override
    public List<Setting<?>> settings() {
        return ScmSettings.ALL;
    }

    @Override
    public Fabric open(FabricContext context) throws FabricException {
        return FabricCore.open(this, context, CoreSettings.POLLING_TIME, parts -> {
            int handshakes = parts.settings().get(ScmSettings.HANDSHAKES);
            return new ScmProtocol(parts, new HandshakeLimiter(parts.host(), handshakes));
        });
    }

    /** Makes scm's links, listeners and datagram endpoints. */
    private record ScmProtocol(ProtocolContext fabric, HandshakeLimiter limiter) implements Protocol {

        @Override
        public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
            return new ScmActiveLink(session, limiter, remote, privateData);
        }

        @Override
        public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
            List<Device> serving = requests.candidatesAt(local.getAddress());
            ScmAcceptor.Handler handler = (socket, request, device) ->
                    socket.awaitAnswer(requests.offer(new ScmPassiveLink.Request(socket, request, device)));
            return new ScmAcceptor(
                            fabric, requests.settings(), requests.options().kind(), serving, handler)
                    .listen(local);
        }

        @Override
        public DatagramEndpoint bind(
                InetSocketAddress local, List<Device> devices, ProgressQueue queue, EndpointOptions options)
                throws IOException {
            return AbstractDatagramEndpoint.bind(
                    local,
                    devices,
                    queue,
                    (device, adapter) -> new ScmDatagramEndpoint(fabric, queue, device, adapter, options, limiter));
        }

        @Override
        public SharedReceives createSharedReceives(ProgressQueue queue, int depth) throws IOException {
            return ReceivePool.create(fabric, queue, depth);
        }
    }
}
