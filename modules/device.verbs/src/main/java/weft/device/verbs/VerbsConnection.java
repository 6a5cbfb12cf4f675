package weft.device.verbs;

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
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.linux.Errno;

/** One end of a connection through the RDMA connection manager. Its events are handled on the host's thread. */
final class VerbsConnection implements ConnectionId {
    private static final int REJECT_NO_SERVICE = 8;
    private static final int REJECT_BY_PROGRAM = 28;
    private static final byte[] NO_DATA = {};

    private final VerbsDevice device;
    private final Identifier identifier;
    private final InetSocketAddress remote;
    private final @Nullable ManagerEvent request;
    private volatile InetSocketAddress local = new InetSocketAddress(0);
    private volatile @Nullable VerbsAdapter adapter;
    private volatile @Nullable VerbsReliablePair pair;
    private volatile @Nullable ConnectionHandler handler;
    private volatile @Nullable PathOptions options;
    private volatile boolean established;
    private volatile boolean over;

    private VerbsConnection(
            VerbsDevice device, Identifier identifier, InetSocketAddress remote, @Nullable ManagerEvent request) {
        this.device = device;
        this.identifier = identifier;
        this.remote = remote;
        this.request = request;
        identifier.onEvent((event, _) -> device.host.execute(() -> handle(event)));
    }

    static VerbsConnection resolve(
            VerbsDevice device, Identifier identifier, InetSocketAddress remote, ConnectionHandler handler) {
        VerbsConnection connection = new VerbsConnection(device, identifier, remote, null);
        connection.handler = handler;
        try {
            identifier.setTrafficClass(device.tuning.trafficClass());
            identifier.resolveAddress(connection.attempt(), remote);
        } catch (DeviceException e) {
            device.host.execute(
                    () -> connection.fail(e.fault() == Fault.BAD_ADDRESS ? connection.noRoute(Errno.ENODEV) : e));
        }
        return connection;
    }

    static VerbsConnection requested(VerbsDevice device, Identifier identifier, ManagerEvent request)
            throws DeviceException {
        VerbsConnection connection = new VerbsConnection(device, identifier, identifier.remoteAddress(), request);
        connection.learnRoute();
        return connection;
    }

    @Override
    public VerbsAdapter adapter() {
        return known(adapter, "the route is not known yet");
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public byte[] requestData() {
        return request == null ? NO_DATA : request.data().clone();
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
        checkLength(privateData, adapter().limits().requestData());
        PathOptions terms = withinLimits(wanted);
        options = terms;
        identifier.offer(Call.CONNECT, attempt(), pair(), privateData, terms);
    }

    @Override
    public void accept(byte[] privateData, PathOptions wanted, ConnectionHandler next) throws DeviceException {
        checkLength(privateData, adapter().limits().replyData());
        PathOptions terms = known(request, "only a request can be accepted").agree(withinLimits(wanted));
        handler = next; // Before the look at "over", so that a rejection is either thrown here or told there.
        try {
            if (over) {
                throw gone();
            }
            pair().connect(identifier::describePair, terms);
            identifier.offer(Call.ACCEPT, attempt(), pair(), privateData, terms);
        } catch (DeviceException e) {
            over = true;
            throw e.fault() == Fault.FAILED ? gone() : e; // The kernel only says that the state is wrong.
        }
    }

    @Override
    public void reject(byte[] privateData) {
        checkLength(privateData, adapter().limits().replyData());
        identifier.reject(privateData);
        close();
    }

    @Override
    public void close() {
        over = true;
        identifier.close();
    }

    private void handle(ManagerEvent event) {
        try {
            if (!over) {
                advance(event);
            }
        } catch (DeviceException e) {
            fail(e);
        }
    }

    private void advance(ManagerEvent event) throws DeviceException {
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
            throw Failures.cannot(Fault.UNREACHABLE, attempt(), "the peer did not answer");
        } else if (type == RDMA_CM_EVENT_DEVICE_REMOVAL() && !established) { // Otherwise the broken pair tells.
            throw Failures.cannot(Fault.UNAVAILABLE, attempt(), "the adapter has been removed");
        }
    }

    private void establish(ManagerEvent event) throws DeviceException {
        VerbsReliablePair ready = pair();
        boolean refused;
        ready.queue.guard.lock();
        try {
            if (over || ready.health.isClosed()) {
                return;
            }
            if (request == null) {
                PathOptions terms = event.agree(known(options, "no request was sent"));
                if (event.type() == RDMA_CM_EVENT_CONNECT_RESPONSE()) {
                    ready.connect(identifier::describePair, terms);
                    identifier.establish(attempt());
                } else {
                    ready.adoptConnection(terms); // On iWARP the kernel has done all that.
                }
            }
            ready.onPeerReady();
            established = true;
            refused = !ready.health.isWorking();
        } finally {
            ready.queue.guard.unlock();
        }
        if (refused) { // The requests that were waiting.
            ready.queue.wakeUp.run();
        }
        handler().onEstablished(request == null ? event.data() : NO_DATA);
    }

    private void disconnect() {
        over = true;
        identifier.confirmDisconnect();
        if (!established) { // Its confirmation was lost, but only a connected peer disconnects.
            handler().onEstablished(NO_DATA);
        }
        handler().onDisconnected();
        pair().breakFromOutside(Status.PEER_GONE, "the peer disconnected");
    }

    private void onRejection(ManagerEvent event) throws DeviceException {
        boolean refused = event.status() == -Errno.ECONNREFUSED; // iWARP's word for both kinds.
        if (established) {
            disconnect();
        } else if (request != null) {
            throw gone();
        } else if (event.status() == REJECT_BY_PROGRAM || (refused && event.data().length > 0)) {
            over = true;
            handler().onRejected(event.data());
        } else if (event.status() == REJECT_NO_SERVICE || refused) {
            throw Failures.cannot(Fault.NO_LISTENER, attempt(), "nothing listens there on verbs");
        } else {
            throw Failures.cannot(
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
        adapter = device.adapter(identifier.route());
    }

    private PathOptions withinLimits(PathOptions wanted) {
        int reads = adapter().limits().reads();
        return new ManagerEvent(0, 0, NO_DATA, reads, reads).agree(wanted);
    }

    private String attempt() {
        return (request == null ? "connect to " : "accept ") + SocketAddresses.text(remote);
    }

    private DeviceException noRoute(int errno) {
        String reason = errno == Errno.ENODEV ? "the route to it uses no RDMA adapter" : Errno.describe(errno);
        return Failures.cannot(Fault.UNREACHABLE, attempt(), reason + "; check 'ip route get' and 'rdma link'");
    }

    private DeviceException gone() {
        return Failures.cannot(Fault.UNREACHABLE, attempt(), "the peer has given up");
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

    private static void checkLength(byte[] privateData, int limit) {
        if (privateData.length > limit) {
            throw new IllegalArgumentException(
                    privateData.length + " bytes of private data exceed the limit of " + limit);
        }
    }
}
