package weft.device.verbs;

import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_REQUEST;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;

import java.net.InetSocketAddress;
import java.util.function.Consumer;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;

/** A listening identifier. */
final class VerbsListener implements ConnectionListener {
    private final VerbsDevice device;
    private final Identifier identifier;
    private final InetSocketAddress address;
    private final Consumer<ConnectionId> onRequest;
    private volatile boolean closed;

    private VerbsListener(VerbsDevice device, Identifier identifier, Consumer<ConnectionId> onRequest)
            throws DeviceException {
        this.device = device;
        this.identifier = identifier;
        this.onRequest = onRequest;
        address = identifier.localAddress();
    }

    static VerbsListener open(
            VerbsDevice device, EventChannel channel, InetSocketAddress local, Consumer<ConnectionId> onRequest)
            throws DeviceException {
        String attempt = "listen on " + SocketAddresses.text(local);
        Identifier identifier = channel.createIdentifier();
        try {
            identifier.setTrafficClass(device.tuning.trafficClass());
            identifier.bind(attempt, local);
            VerbsListener listener = new VerbsListener(device, identifier, onRequest);
            identifier.onEvent(listener::onEvent);
            identifier.listen(attempt);
            return listener;
        } catch (DeviceException e) {
            identifier.close();
            throw e;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        closed = true;
        identifier.close();
    }

    private void onEvent(ManagerEvent event, Identifier subject) {
        if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST()) {
            try {
                VerbsConnection request = VerbsConnection.requested(device, subject, event);
                device.host.execute(() -> handOver(request));
            } catch (DeviceException e) {
                subject.close();
                warn("refused a connection: " + e.getMessage());
            }
        } else if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            warn("takes no more connections: its adapter has been removed");
        }
    }

    private void handOver(VerbsConnection request) {
        if (closed) {
            request.close();
        } else {
            onRequest.accept(request);
        }
    }

    private void warn(String what) {
        System.getLogger("weft")
                .log(System.Logger.Level.WARNING, "the listener on " + SocketAddresses.text(address) + " " + what);
    }
}
