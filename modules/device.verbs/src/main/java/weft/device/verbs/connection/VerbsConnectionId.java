package weft.device.verbs.connection;

import static java.nio.charset.StandardCharsets.US_ASCII;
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
import java.util.Arrays;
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
    private static final int REJECT_STALE = 10;
    private static final int REJECT_BY_PROGRAM = 28;
    private static final int MOST_RESTARTS = 4;
    private static final long RESTART_NANOS = 20_000_000;

    /** Ends the data of a rejection for lack of memory. Other programs read only the provider's data at the start. */
    private static final byte[] NO_RESOURCES = "Weft:mem".getBytes(US_ASCII);

    private final VerbsAdapters adapters;
    private final CmEventChannel channel;
    private final @Nullable CmEvent request;
    private volatile CmId identifier;
    private volatile byte[] offered = NO_DATA;
    private volatile @Nullable VerbsAdapter adapter;
    private volatile @Nullable VerbsReliablePair pair;
    private volatile @Nullable ConnectionHandler handler;
    private volatile @Nullable PathOptions options;
    private volatile boolean established;
    private volatile boolean over;
    private int restarts;

    private VerbsConnectionId(
            CmEventChannel channel, CmId identifier, InetSocketAddress remote, @Nullable CmEvent request) {
        super(new InetSocketAddress(0), remote, request == null ? NO_DATA : request.data());
        this.adapters = channel.adapters;
        this.channel = channel;
        this.identifier = identifier;
        this.request = request;
        identifier.onEvent(this::onEvent);
    }

    public static VerbsConnectionId resolve(CmEventChannel channel, InetSocketAddress remote, ConnectionHandler handler)
            throws DeviceException {
        VerbsConnectionId connection = new VerbsConnectionId(channel, channel.createIdentifier(), remote, null);
        connection.handler = handler;
        connection.resolveAddress();
        return connection;
    }

    static VerbsConnectionId requested(CmEventChannel channel, CmId identifier, CmEvent request)
            throws DeviceException {
        VerbsConnectionId connection = new VerbsConnectionId(channel, identifier, identifier.remoteAddress(), request);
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
        offered = privateData.clone();
        options = withinLimits(wanted);
        sendRequest();
    }

    private void resolveAddress() {
        try {
            identifier.setTrafficClass(adapters.settings.trafficClass());
            identifier.resolveAddress(attempt(), remote);
        } catch (DeviceException e) {
            adapters.host.execute(() -> fail(e.fault() == Fault.BAD_ADDRESS ? noRoute(Errno.ENODEV) : e));
        }
    }

    private void sendRequest() throws DeviceException {
        PathOptions terms = known(options, "no request was made");
        if (adapter().isIwarp()) {
            identifier.connectInBackground(
                    attempt(), pair(), offered, terms, cause -> adapters.host.execute(() -> onRequestFailed(cause)));
        } else {
            identifier.offer(VerbsCall.CONNECT, attempt(), pair(), offered, terms);
        }
    }

    /** The connection manager picks an iWARP connector's port without asking TCP, where it may be taken. */
    private void onRequestFailed(DeviceException cause) {
        identifier.onAnswered();
        boolean portTaken = cause.fault() == Fault.ADDRESS_IN_USE || cause.fault() == Fault.BAD_ADDRESS;
        if (!portTaken || !restartSoon()) {
            fail(cause);
        }
    }

    /** Has the request sent again from a new identifier, unless that has been done too often. */
    private boolean restartSoon() {
        if (restarts == MOST_RESTARTS) {
            return false;
        }
        adapters.host.schedule(RESTART_NANOS << restarts++, () -> {
            try {
                restart();
            } catch (DeviceException e) {
                fail(e);
            }
        });
        return true;
    }

    private synchronized void restart() throws DeviceException {
        if (!over) {
            identifier.close();
            identifier = channel.createIdentifier();
            identifier.onEvent(this::onEvent);
            resolveAddress();
        }
    }

    private void onRouteResolved() throws DeviceException {
        if (options == null) {
            learnRoute();
            handler().onResolved();
            return;
        }
        local = identifier.localAddress();
        pair().queue.guard.lock();
        try {
            if (!over && !pair().isClosed()) {
                sendRequest();
            }
        } finally {
            pair().queue.guard.unlock();
        }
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
    public void rejectForResources(byte[] privateData) {
        int markAt = adapter().limits().replyData() - NO_RESOURCES.length;
        byte[] marked = Arrays.copyOf(privateData, markAt + NO_RESOURCES.length);
        System.arraycopy(NO_RESOURCES, 0, marked, markAt, NO_RESOURCES.length);
        reject(privateData.length <= markAt ? marked : privateData);
    }

    private boolean isForResources(byte[] rejection) {
        int end = adapter().limits().replyData();
        return rejection.length >= end
                && Arrays.equals(rejection, end - NO_RESOURCES.length, end, NO_RESOURCES, 0, NO_RESOURCES.length);
    }

    @Override
    public synchronized void close() {
        boolean connected = established && !over;
        over = true;
        if (connected && !adapter().isIwarp()) {
            identifier.disconnectAndClose();
        } else {
            identifier.close();
        }
    }

    private void onEvent(CmEvent event, CmId subject) {
        adapters.host.execute(() -> handle(event, subject));
    }

    private void handle(CmEvent event, CmId subject) {
        try {
            if (!over && subject.equals(identifier)) {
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
            onRouteResolved();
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
                PathOptions wanted = known(options, "no request was sent");
                // iWARP drivers disagree on whose side the two numbers of an answer are given from.
                int fewest = Math.min(event.readsServed(), event.readsIssued());
                ready.connect(
                        identifier::describePair,
                        adapter().isIwarp() ? limitReads(wanted, fewest) : event.agree(wanted));
                if (event.type() == RDMA_CM_EVENT_CONNECT_RESPONSE()) {
                    identifier.establish(attempt());
                }
            }
            ready.onEstablished(request != null);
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
        if (!adapter().isIwarp()) {
            identifier.confirmDisconnect();
        }
        if (!established) { // The peer's confirmation was lost, but only a connected peer disconnects.
            handler().onEstablished(NO_DATA);
        }
        handler().onDisconnected();
        pair().breakFromOutside(Status.PEER_GONE, "the peer disconnected");
    }

    private void onRejection(CmEvent event) throws DeviceException {
        // On iWARP the status is an error number, and only the data tells a rejection from a port where nobody listens.
        // Soft-iWARP reports such a port from the call itself.
        boolean iwarp = event.status() < 0;
        if (established) {
            disconnect();
        } else if (request != null) {
            throw gone();
        } else if (event.status() == REJECT_BY_PROGRAM
                || (iwarp && (event.data().length > 0 || adapter().isSoftIwarp()))) {
            if (isForResources(event.data())) {
                throw VerbsErrors.cannot(
                        Fault.NO_RESOURCES,
                        attempt(),
                        "the listener has run out of locked memory; raise its 'ulimit -l'");
            }
            over = true;
            handler().onRejected(event.data());
        } else if (event.status() == REJECT_NO_SERVICE || iwarp) {
            throw VerbsErrors.cannot(Fault.NO_LISTENER, attempt(), "nothing listens there on verbs");
        } else if (event.status() != REJECT_STALE || !restartSoon()) {
            // A stale rejection means that the peer had a connection from before this host's reboot, and has now ended
            // it.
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
        return limitReads(wanted, adapter().limits().reads());
    }

    private static PathOptions limitReads(PathOptions options, int reads) {
        return new CmEvent(0, 0, NO_DATA, reads, reads).agree(options);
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
