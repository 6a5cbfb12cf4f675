package weft.provider.o2ib.endpoint;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.fabric.FabricException;
import weft.fabric.WaitMode;
import weft.provider.o2ib.connection.O2ibConnection.TimeoutMode;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.connection.O2ibTunables;
import weft.provider.o2ib.handshake.PassiveConnect;
import weft.provider.o2ib.node.LocalNode;
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.Nid;
import weft.provider.o2ib.wire.RejectMessage;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;

/**
 * Checks the CONNREQs that reach an endpoint listener. Each endpoint has its own connection, so the rules about known
 * peers do not apply, and any number of processes can share an address. A request from an LNet node goes to a responder
 * node, which answers its pings.
 */
public final class O2ibListener {
    private final ProtocolContext fabric;
    private final RequestSink requests;
    private final O2ibTunables tunables;
    private final long stamp;
    // The responders are keyed by NID, because a wildcard listener has a NID for each local address.
    private final Map<Long, LocalNode> responders = new HashMap<>();
    private @Nullable ProgressQueue responderQueue;
    private boolean closed;

    public O2ibListener(ProtocolContext fabric, RequestSink requests, O2ibTunables tunables, long stamp) {
        this.fabric = fabric;
        this.requests = requests;
        this.tunables = tunables;
        this.stamp = stamp;
    }

    public BoundPort listen(InetSocketAddress local) throws DeviceException {
        BoundPort bound = DeviceListeners.listen(local, requests, this::onRequest);
        return new BoundPort(bound.address(), bound.devices(), () -> {
            bound.release().run();
            close();
        });
    }

    private void onRequest(Device device, ConnectionId id) {
        PassiveConnect passive = new PassiveConnect(id, tunables, stamp);
        long nodeNid = Nid.ofNode(id.localAddress(), tunables.network());
        if (Nid.network(nodeNid) != Nid.STREAM_NETWORK && passive.isFor(nodeNid)) {
            LocalNode responder = responder(id.localAddress());
            if (responder != null) {
                responder.onRequest(device, id);
            } else {
                passive.reject(RejectMessage.Cause.NO_RESOURCES);
            }
            return;
        }
        // The address is not compared: it may have been translated on the way, or be an IPv6 one.
        int network = Nid.networkFor(requests.options().kind());
        ConnectionParams params = passive.screen(nid -> Nid.isO2ib(nid) && Nid.network(nid) == network);
        if (params != null) {
            requests.offer(new Request(device, id.remoteAddress(), id, passive, params, tunables));
        }
    }

    private synchronized @Nullable LocalNode responder(InetSocketAddress local) {
        long nid = Nid.ofNode(local, tunables.network());
        try {
            if (!closed && !responders.containsKey(nid)) {
                if (responderQueue == null) {
                    responderQueue = fabric.queues().create(1, WaitMode.SLEEP);
                }
                responders.put(nid, LocalNode.answeringPings(fabric, responderQueue, tunables, local));
            }
        } catch (FabricException _) {
            return null; // The fabric is closing.
        }
        return responders.get(nid);
    }

    private synchronized void close() {
        closed = true;
        if (responderQueue != null) {
            responderQueue.close();
        }
    }

    /** A CONNREQ that has passed the protocol's rules and waits for the program's answer. */
    private record Request(
            Device device,
            InetSocketAddress remoteAddress,
            ConnectionId id,
            PassiveConnect passive,
            ConnectionParams params,
            O2ibTunables tunables)
            implements InboundConnection {
        @Override
        public byte[] privateData() {
            return new byte[0];
        }

        @Override
        public Link accept(Session session, byte[] privateData) {
            O2ibEnvironment env = new O2ibEnvironment(session, tunables);
            return new O2ibLink(session, env, link -> {
                session.routed(id.localAddress());
                link.adopt(passive.accept(env, params, TimeoutMode.WHILE_HEARD));
            });
        }

        @Override
        public void reject(byte[] privateData) {
            passive.reject(RejectMessage.Cause.NO_RESOURCES);
        }
    }
}
