package weft.device.verbs.connection;

import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_REQUEST;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;

import java.net.InetSocketAddress;
import java.util.function.Consumer;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.internal.Addresses;
import weft.device.verbs.adapter.VerbsAdapters;

/** Listens through the connection manager, and hands requests to the host's thread. */
public final class VerbsListener implements ConnectionListener {
    private final VerbsAdapters adapters;
    private final CmId identifier;
    private final InetSocketAddress address;
    private final Consumer<ConnectionId> onRequest;
    private volatile boolean closed;

    public VerbsListener(
            VerbsAdapters adapters, CmEventChannel channel, InetSocketAddress local, Consumer<ConnectionId> onRequest)
            throws DeviceException {
        this.adapters = adapters;
        this.onRequest = onRequest;
        String attempt = "listen on " + Addresses.text(local);
        identifier = channel.createIdentifier();
        try {
            identifier.setTrafficClass(adapters.settings.trafficClass());
            identifier.bind(attempt, local);
            address = identifier.localAddress();
            identifier.onEvent(this::onEvent);
            identifier.listen(attempt);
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

    private void onEvent(CmEvent event, CmId subject) {
        if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST()) {
            try {
                VerbsConnectionId request = VerbsConnectionId.requested(adapters, subject, event);
                adapters.host.execute(() -> handOver(request));
            } catch (DeviceException e) {
                subject.close();
                warn("refused a connection: " + e.getMessage());
            }
        } else if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            warn("takes no more connections: its adapter has been removed");
        }
    }

    private void handOver(VerbsConnectionId request) {
        if (closed) {
            request.close();
        } else {
            onRequest.accept(request);
        }
    }

    private void warn(String what) {
        System.getLogger("weft")
                .log(System.Logger.Level.WARNING, "the listener on " + Addresses.text(address) + " " + what);
    }
}
