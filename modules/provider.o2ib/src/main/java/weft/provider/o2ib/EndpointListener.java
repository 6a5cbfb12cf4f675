package weft.provider.o2ib;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.fabric.FabricException;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.DeviceListeners;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.progress.ProgressQueue;

/**
 * Screens the requests that reach an endpoint listener. Each endpoint has a connection of its own, so the rules about
 * known peers do not apply, and any number of processes can share an address. An LNet node that calls gets its ping
 * answered.
 */
final class EndpointListener {
    private final ProtocolContext fabric;
    private final RequestSink requests;
    private final Tuning tuning;
    private final long stamp;
    // By NID, since a listener on the wildcard has one for each address.
    private final Map<Long, Node> responders = new HashMap<>();
    private @Nullable ProgressQueue responderQueue;
    private boolean closed;

    private EndpointListener(ProtocolContext fabric, RequestSink requests, Tuning tuning, long stamp) {
        this.fabric = fabric;
        this.requests = requests;
        this.tuning = tuning;
        this.stamp = stamp;
    }

    static BoundPort listen(
            ProtocolContext fabric, InetSocketAddress local, RequestSink requests, Tuning tuning, long stamp)
            throws DeviceException {
        EndpointListener listener = new EndpointListener(fabric, requests, tuning, stamp);
        BoundPort bound = DeviceListeners.listen(local, requests, listener::onRequest);
        return new BoundPort(bound.address(), bound.devices(), () -> {
            bound.release().run();
            listener.close();
        });
    }

    private void onRequest(Device device, ConnectionId id) {
        Admission admission = new Admission(id, tuning, stamp);
        long nodeNid = Nid.ofNode(id.localAddress(), tuning.network());
        if (Nid.network(nodeNid) != Nid.STREAM_NETWORK && admission.isFor(nodeNid)) {
            Node responder = responder(id.localAddress());
            if (responder != null) {
                responder.onRequest(device, id);
            } else {
                admission.reject(Rejection.Why.NO_RESOURCES);
            }
            return;
        }
        // The address is not compared: it may have been translated on the way, or be an IPv6 one.
        int network = Nid.networkFor(requests.options().kind());
        Terms terms = admission.screen(nid -> Nid.isO2ib(nid) && Nid.network(nid) == network);
        if (terms != null) {
            requests.offer(new EndpointRequest(fabric, device, id, admission, terms, tuning));
        }
    }

    private synchronized @Nullable Node responder(InetSocketAddress local) {
        long nid = Nid.ofNode(local, tuning.network());
        try {
            if (!closed && !responders.containsKey(nid)) {
                if (responderQueue == null) {
                    responderQueue = fabric.queues().create(1);
                }
                responders.put(nid, Node.answeringPings(fabric, responderQueue, tuning, local));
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
}
