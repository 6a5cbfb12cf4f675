package weft.device.verbs.connection;

import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ADDR_CHANGE;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_REQUEST;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;

import java.net.InetSocketAddress;
import java.util.function.Consumer;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.internal.Addresses;
import weft.device.verbs.adapter.VerbsAdapters;
import weft.device.verbs.library.DeviceList;

/** Listens through the connection manager, and hands requests to the host's thread. */
public final class VerbsListener implements ConnectionListener {
    private static final int FREE_PORT_TRIES = 32;

    private final VerbsAdapters adapters;
    private final CmEventChannel channel;
    private final boolean iwarp;
    private final InetSocketAddress address;
    private final Consumer<ConnectionId> onRequest;
    private CmId identifier;
    private volatile boolean closed;

    public VerbsListener(CmEventChannel channel, InetSocketAddress local, Consumer<ConnectionId> onRequest)
            throws DeviceException {
        this.adapters = channel.adapters;
        this.channel = channel;
        this.onRequest = onRequest;
        identifier = listen(local, local.getPort() == 0 ? FREE_PORT_TRIES : 1);
        address = identifier.localAddress();
        try (DeviceList all = new DeviceList()) {
            iwarp = identifier.hasAdapter() ? identifier.isIwarp() : all.hasIwarp();
        }
    }

    /** The connection manager picks a free port without asking TCP, where an iWARP adapter may need it too. */
    private CmId listen(InetSocketAddress local, int tries) throws DeviceException {
        String attempt = "listen on " + Addresses.text(local);
        CmId made = channel.createIdentifier();
        try {
            made.setTrafficClass(adapters.settings.trafficClass());
            made.bind(attempt, local);
            made.onEvent(this::onEvent);
            made.listen(attempt);
            return made;
        } catch (DeviceException e) {
            made.close();
            if (e.fault() == Fault.ADDRESS_IN_USE && tries > 1) {
                return listen(local, tries - 1);
            }
            throw e;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public boolean isIwarp() {
        return iwarp;
    }

    @Override
    public synchronized void close() {
        closed = true;
        identifier.close();
    }

    private void onEvent(CmEvent event, CmId subject) {
        if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST()) {
            try {
                VerbsConnectionId request = VerbsConnectionId.requested(channel, subject, event);
                adapters.host.execute(() -> handOver(request));
            } catch (DeviceException e) {
                subject.close();
                adapters.host.execute(() -> warn("refused a connection: " + e.getMessage()));
            }
        } else if (event.type() == RDMA_CM_EVENT_ADDR_CHANGE()) {
            adapters.host.execute(this::listenAgain);
        } else if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            warn("takes no more connections: its adapter has been removed");
        }
    }

    /** After a bond has failed over, the address belongs to another port, and the old identifier hears nothing. */
    private synchronized void listenAgain() {
        if (!closed) {
            identifier.close();
            try {
                identifier = listen(address, 1);
            } catch (DeviceException e) {
                warn("takes no more connections: " + e.getMessage());
            }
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
