package weft.device.verbs.connection;

import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ADDR_ERROR;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ADDR_RESOLVED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_ERROR;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_RESPONSE;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DISCONNECTED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ESTABLISHED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_REJECTED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ROUTE_ERROR;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_UNREACHABLE;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.internal.Addresses;
import weft.device.internal.BaseConnectionId;
import weft.device.internal.ConnectionNotifier;
import weft.device.verbs.adapter.VerbsAdapter;
import weft.device.verbs.adapter.VerbsAdapters;
import weft.device.verbs.adapter.VerbsDomain;
import weft.device.verbs.adapter.VerbsReliablePair;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;
import weft.linux.Errno;

/** One end of a connection through the RDMA connection manager. Its events are handled on the host's thread. */
public final class VerbsConnectionId extends BaseConnectionId {
    private static final int REJECT_NO_SERVICE = 8;
    private static final int REJECT_BY_PROGRAM = 28;
    private final VerbsAdapters adapters;
    private final CmId identifier;
    private final @Nullable CmEvent request;
    private volatile @Nullable VerbsAdapter adapter;
    private volatile @Nullable VerbsReliablePair pair;
    private volatile @Nullable ConnectionHandler handler;
    private volatile @Nullable PathOptions options;
    private volatile boolean established;
    private volatile boolean over;

    private VerbsConnectionId(
            VerbsAdapters adapters, CmId identifier, InetSocketAddress remote, @Nullable CmEvent request) {
        super(new InetSocketAddress(0), remote, request == null ? NO_DATA : request.data());
        this.adapters = adapters;
        this.identifier = identifier;
        this.request = request;
        identifier.onEvent((event, _) -> adapters.host.execute(() -> handle(event)));
    }

    public static VerbsConnectionId resolve(
            VerbsAdapters adapters, CmId identifier, InetSocketAddress remote, ConnectionHandler handler) {
        VerbsConnectionId connection = new VerbsConnectionId(adapters, identifier, remote, null);
        connection.handler = handler;
        try {
            identifier.setTrafficClass(adapters.settings.trafficClass());
            identifier.resolveAddress(connection.attempt(), remote);
        } catch (DeviceException e) {
            adapters.host.execute(
                    () -> connection.fail(e.fault() == Fault.BAD_ADDRESS ? connection.noRoute(Errno.ENODEV) : e));
        }
        return connection;
    }

    static VerbsConnectionId requested(VerbsAdapters adapters, CmId identifier, CmEvent request)
            throws DeviceException {
        VerbsConnectionId connection = new VerbsConnectionId(adapters, identifier, identifier.remoteAddress(), request);
        connection.learnRoute();
        return connection;
    }

    @Override
    public VerbsAdapter adapter() {
        return known(adapter, "the route is not known yet");
    }

    @Override
    public ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config) throws DeviceException {
        if (pair != null) {
            throw new IllegalStateException("the connection already has its queue pair");
        }
        if (!(domain instanceof VerbsDomain own) || !own.adapter.equals(adapter())) {
            throw new IllegalArgumentException("the protection domain was not made from " + adapter());
        }
        VerbsReliablePair made = new VerbsReliablePair(own, config);
        pair = made;
        return made;
    }

    @Override
    public void connect(byte[] privateData, PathOptions wanted) throws DeviceException {
        ConnectionNotifier.checkPrivateData(privateData, adapter().limits().requestData());
        PathOptions terms = withinLimits(wanted);
        options = terms;
        identifier.offer(VerbsCall.CONNECT, attempt(), pair(), privateData, terms);
    }

    @Override
    public void accept(byte[] privateData, PathOptions wanted, ConnectionHandler next) throws DeviceException {
        ConnectionNotifier.checkPrivateData(privateData, adapter().limits().replyData());
        PathOptions terms = known(request, "only a request can be accepted").agree(withinLimits(wanted));
        handler = next; // Set before "over" is read, so that a rejection is either thrown here or reported.
        try {
            if (over) {
                throw gone();
            }
            pair().connect(identifier::describePair, terms);
            identifier.offer(VerbsCall.ACCEPT, attempt(), pair(), privateData, terms);
        } catch (DeviceException e) {
            over = true;
            throw e.fault() == Fault.FAILED ? gone() : e; // The kernel only says that the state is wrong.
        }
    }

    @Override
    public void reject(byte[] privateData) {
        ConnectionNotifier.checkPrivateData(privateData, adapter().limits().replyData());
        identifier.reject(privateData);
        close();
    }

    @Override
    public void close() {
        over = true;
        identifier.close();
    }

    private void handle(CmEvent event) {
        try {
            if (!over) {
                advance(event);
            }
        } catch (DeviceException e) {
            fail(e);
        }
    }

    private void advance(CmEvent event) throws DeviceException {
        int type = event.type();
        if (type == RDMA_CM_EVENT_ADDR_RESOLVED()) {
            identifier.resolveRoute(attempt());
        } else if (type == RDMA_CM_EVENT_ROUTE_RESOLVED()) {
            learnRoute();
            handler().onResolved();
        } else if (type == RDMA_CM_EVENT_CONNECT_RESPONSE() || type == RDMA_CM_EVENT_ESTABLISHED()) {
            establish(event);
        } else if (type == RDMA_CM_EVENT_DISCONNECTED()) {
            disconnect();
        } else if (type == RDMA_CM_EVENT_REJECTED()) {
            onRejection(event);
        } else if (type == RDMA_CM_EVENT_ADDR_ERROR() || type == RDMA_CM_EVENT_ROUTE_ERROR()) {
            throw noRoute(-event.status());
        } else if (type == RDMA_CM_EVENT_UNREACHABLE() || type == RDMA_CM_EVENT_CONNECT_ERROR()) {
            throw VerbsErrors.cannot(Fault.UNREACHABLE, attempt(), "the peer did not answer");
        } else if (type == RDMA_CM_EVENT_DEVICE_REMOVAL() && !established) { // Else the queue pair reports it.
            throw VerbsErrors.cannot(Fault.UNAVAILABLE, attempt(), "the adapter has been removed");
        }
    }

    private void establish(CmEvent event) throws DeviceException {
        VerbsReliablePair ready = pair();
        boolean refused;
        ready.queue.guard.lock();
        try {
            if (over || ready.isClosed()) {
                return;
            }
            if (request == null) {
                PathOptions terms = event.agree(known(options, "no request was sent"));
                if (event.type() == RDMA_CM_EVENT_CONNECT_RESPONSE()) {
                    ready.connect(identifier::describePair, terms);
                    identifier.establish(attempt());
                } else {
                    ready.adoptConnection(terms); // On iWARP the kernel has connected the queue pair.
                }
            }
            ready.onPeerReady();
            established = true;
            refused = !ready.isWorking();
        } finally {
            ready.queue.guard.unlock();
        }
        if (refused) { // The adapter refused the requests that were held back, and a poll must report that.
            ready.queue.wakeUp.run();
        }
        handler().onEstablished(request == null ? event.data() : NO_DATA);
    }

    private void disconnect() {
        over = true;
        identifier.confirmDisconnect();
        if (!established) { // The peer's confirmation was lost, but only a connected peer disconnects.
            handler().onEstablished(NO_DATA);
        }
        handler().onDisconnected();
        pair().breakFromOutside(Status.PEER_GONE, "the peer disconnected");
    }

    private void onRejection(CmEvent event) throws DeviceException {
        boolean refused = event.status() == -Errno.ECONNREFUSED; // iWARP does not say who rejected.
        if (established) {
            disconnect();
        } else if (request != null) {
            throw gone();
        } else if (event.status() == REJECT_BY_PROGRAM || (refused && event.data().length > 0)) {
            over = true;
            handler().onRejected(event.data());
        } else if (event.status() == REJECT_NO_SERVICE || refused) {
            throw VerbsErrors.cannot(Fault.NO_LISTENER, attempt(), "nothing listens there on verbs");
        } else {
            throw VerbsErrors.cannot(
                    Fault.UNREACHABLE,
                    attempt(),
                    "the peer's connection manager rejected it with reason " + event.status());
        }
    }

    private void fail(DeviceException cause) {
        if (over) {
            return;
        }
        over = true;
        ConnectionHandler told = handler;
        if (told != null) {
            told.onFailed(cause);
            if (request != null) { // Posts may have followed the acceptance.
                pair().breakFromOutside(Status.PEER_GONE, String.valueOf(cause.getMessage()));
            }
        }
    }

    private void learnRoute() throws DeviceException {
        local = identifier.localAddress();
        adapter = identifier.adapter(adapters);
    }

    private PathOptions withinLimits(PathOptions wanted) {
        int reads = adapter().limits().reads();
        return new CmEvent(0, 0, NO_DATA, reads, reads).agree(wanted);
    }

    private String attempt() {
        return (request == null ? "connect to " : "accept ") + Addresses.text(remote);
    }

    private DeviceException noRoute(int errno) {
        String reason = errno == Errno.ENODEV ? "the route to it uses no RDMA adapter" : Errno.describe(errno);
        return VerbsErrors.cannot(Fault.UNREACHABLE, attempt(), reason + "; check 'ip route get' and 'rdma link'");
    }

    private DeviceException gone() {
        return VerbsErrors.cannot(Fault.UNREACHABLE, attempt(), "the peer has given up");
    }

    private VerbsReliablePair pair() {
        return known(pair, "the connection has no queue pair yet");
    }

    private ConnectionHandler handler() {
        return known(handler, "the request has not been accepted");
    }

    private static <T> T known(@Nullable T value, String otherwise) {
        if (value == null) {
            throw new IllegalStateException(otherwise);
        }
        return value;
    }
}
