package weft.device.verbs.connection;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static weft.device.verbs.generated.Rdma.IBV_QPS_INIT;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_ADDR_CHANGE;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DISCONNECTED;
import static weft.device.verbs.generated.Rdma.RDMA_OPTION_ID;
import static weft.device.verbs.generated.Rdma.RDMA_OPTION_ID_TOS;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.PathOptions;
import weft.device.verbs.adapter.NativePair;
import weft.device.verbs.adapter.VerbsAdapter;
import weft.device.verbs.adapter.VerbsAdapters;
import weft.device.verbs.adapter.VerbsPair;
import weft.device.verbs.adapter.VerbsReliablePair;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_context;
import weft.device.verbs.generated.ibv_qp_attr;
import weft.device.verbs.generated.rdma_addr;
import weft.device.verbs.generated.rdma_cm_id;
import weft.device.verbs.generated.rdma_conn_param;
import weft.device.verbs.generated.rdma_ib_addr;
import weft.device.verbs.generated.rdma_route;
import weft.device.verbs.library.DeviceList;
import weft.device.verbs.library.NativeAddresses;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.VerbsGid;
import weft.linux.Errno;

/**
 * An {@code rdma_cm_id}. No queue pair is ever attached to the identifier, because librdmacm would change the queue
 * pair's state while reading events, without Weft's lock, and would tie it to a device context that the whole process
 * shares. Thread-safe.
 */
public final class CmId implements AutoCloseable {
    private static final int RESOLVE_MILLIS = 5000;
    private static final int BACKLOG = 1024;
    private static final int NO_PAIR = 0xffffff; // This number is reserved for multicast.
    private static final Executor OWN_THREAD =
            task -> Thread.ofPlatform().name("weft-verbs-connect").daemon().start(task);

    private final CmEventChannel channel;
    private final MemorySegment handle;
    private volatile Listener listener = (_, _) -> {};
    private volatile boolean disconnected;
    private boolean closed;
    // On iWARP: the call that sends the request, until the answer has come, and what then lets go of the queue pair.
    private @Nullable CompletableFuture<?> unanswered;
    private Runnable releasePair = () -> {};

    /** Receives events on the device's thread. The subject of a connection request is the new identifier. */
    interface Listener {
        void onEvent(CmEvent event, CmId subject);
    }

    CmId(CmEventChannel channel, MemorySegment handle) {
        this.channel = channel;
        this.handle = handle;
    }

    static @Nullable String adapterName(MemorySegment identifier) {
        MemorySegment context = rdma_cm_id.verbs(identifier);
        return context.address() == 0 ? null : DeviceList.nameOf(ibv_context.device(context));
    }

    void onEvent(Listener next) {
        listener = next;
    }

    void deliver(CmEvent event, CmId subject) {
        if (event.type() != RDMA_CM_EVENT_ADDR_CHANGE() && event.type() != RDMA_CM_EVENT_DEVICE_REMOVAL()) {
            onAnswered();
        }
        if (event.type() == RDMA_CM_EVENT_DISCONNECTED()) {
            disconnected = true;
        }
        listener.onEvent(event, subject);
    }

    /** Returns the adapter that the identifier is bound to, which is opened without the identifier's lock. */
    public VerbsAdapter adapter(VerbsAdapters adapters) throws DeviceException {
        String name;
        int port;
        VerbsGid gid;
        int partitionIndex;
        synchronized (this) {
            name = adapterName(open());
            if (name == null) {
                throw VerbsErrors.of("use " + localAddress().getAddress().getHostAddress(), Errno.ENODEV);
            }
            port = Byte.toUnsignedInt(rdma_cm_id.port_num(handle));
            gid = VerbsGid.read(rdma_ib_addr.sgid(rdma_addr.addr.ibaddr(rdma_addr.addr(addresses()))));
            partitionIndex = partitionIndex();
        }
        return adapters.adapter(name, port, gid, partitionIndex);
    }

    /** Returns the index of the partition that the address's interface is in, such as {@code ib0.8001}. */
    private int partitionIndex() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, IBV_QPS_INIT());
            describePair(attributes);
            return Short.toUnsignedInt(ibv_qp_attr.pkey_index(attributes));
        } catch (DeviceException _) {
            return 0; // The peer has withdrawn its request, which accepting it reports.
        }
    }

    /** Whether the identifier is bound to an iWARP adapter. */
    synchronized boolean isIwarp() throws DeviceException {
        MemorySegment context = rdma_cm_id.verbs(open());
        return context.address() != 0 && DeviceList.isIwarp(ibv_context.device(context));
    }

    synchronized boolean hasAdapter() throws DeviceException {
        return rdma_cm_id.verbs(open()).address() != 0;
    }

    synchronized InetSocketAddress localAddress() throws DeviceException {
        return NativeAddresses.fromNative(rdma_addr.src_sin6(addresses()));
    }

    synchronized InetSocketAddress remoteAddress() throws DeviceException {
        return NativeAddresses.fromNative(rdma_addr.dst_sin6(addresses()));
    }

    synchronized void setTrafficClass(int trafficClass) throws DeviceException {
        if (trafficClass != 0) { // Otherwise the port's default, which an administrator may have set, applies.
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment value = arena.allocateFrom(JAVA_BYTE, (byte) trafficClass);
                VerbsCall.SET_OPTION.run(
                        "set the traffic class", open(), RDMA_OPTION_ID(), RDMA_OPTION_ID_TOS(), value, 1L);
            }
        }
    }

    public synchronized void bind(String attempt, InetSocketAddress local) throws DeviceException {
        if (local.getAddress().isLoopbackAddress()) {
            // The kernel takes loopback for the wildcard, which would let the whole network in.
            throw VerbsErrors.cannot(
                    Fault.BAD_ADDRESS, attempt, "RDMA adapters have no loopback address; use an adapter's own");
        }
        try (Arena arena = Arena.ofConfined()) {
            VerbsCall.BIND_ADDR.run(attempt, open(), NativeAddresses.toNative(local, arena));
        }
    }

    synchronized void listen(String attempt) throws DeviceException {
        VerbsCall.LISTEN.run(attempt, open(), BACKLOG);
    }

    synchronized void resolveAddress(String attempt, InetSocketAddress remote) throws DeviceException {
        try (Arena arena = Arena.ofConfined()) {
            VerbsCall.RESOLVE_ADDR.run(
                    attempt, open(), MemorySegment.NULL, NativeAddresses.toNative(remote, arena), RESOLVE_MILLIS);
        }
    }

    synchronized void resolveRoute(String attempt) throws DeviceException {
        VerbsCall.RESOLVE_ROUTE.run(attempt, open(), RESOLVE_MILLIS);
    }

    /** A {@link NativePair.Change}: what the connection needs of its queue pair in the state given. */
    synchronized int describePair(MemorySegment attributes) throws DeviceException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_INT);
            VerbsCall.INIT_QP_ATTR.run("read the connection's path", open(), attributes, mask);
            return mask.get(JAVA_INT, 0);
        }
    }

    /** Sends a request or an acceptance. */
    synchronized void offer(VerbsCall call, String attempt, VerbsPair pair, byte[] data, PathOptions options)
            throws DeviceException {
        call.run(attempt, open(), terms(pair, data, options));
    }

    /**
     * Sends a request on iWARP, where a software driver waits for TCP's handshake inside the call, and destroying the
     * identifier or the queue pair waits for the answer. Other threads do that waiting.
     */
    synchronized void connectInBackground(
            String attempt,
            VerbsReliablePair pair,
            byte[] data,
            PathOptions options,
            Consumer<DeviceException> onFailed)
            throws DeviceException {
        MemorySegment identifier = open();
        MemorySegment terms = terms(pair, data, options);
        releasePair = pair.retain();
        unanswered = CompletableFuture.runAsync(
                () -> {
                    try {
                        VerbsCall.CONNECT.run(attempt, identifier, terms);
                    } catch (DeviceException e) {
                        onFailed.accept(e);
                    }
                },
                OWN_THREAD);
    }

    /** Called when an iWARP request has been answered or has failed, so that its call is returning. */
    void onAnswered() {
        synchronized (this) {
            if (unanswered == null || closed) {
                return;
            }
            unanswered.join();
            unanswered = null;
        }
        releasePair.run();
    }

    /** Sends a request that names no queue pair. */
    synchronized void probe(String attempt) throws DeviceException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment terms = rdma_conn_param.allocate(arena);
            rdma_conn_param.qp_num(terms, NO_PAIR);
            VerbsCall.CONNECT.run(attempt, open(), terms);
        }
    }

    private static MemorySegment terms(VerbsPair pair, byte[] data, PathOptions options) {
        // One allocation holds both, so that the data lives as long as the structure that points to it.
        MemorySegment terms = Arena.ofAuto().allocate(rdma_conn_param.sizeof() + data.length, Long.BYTES);
        rdma_conn_param.private_data(
                terms, terms.asSlice(rdma_conn_param.sizeof()).copyFrom(MemorySegment.ofArray(data)));
        rdma_conn_param.private_data_len(terms, (byte) data.length);
        rdma_conn_param.responder_resources(terms, (byte) options.readsServed());
        rdma_conn_param.initiator_depth(terms, (byte) options.readsIssued());
        rdma_conn_param.flow_control(terms, (byte) 1);
        rdma_conn_param.retry_count(terms, (byte) options.retries());
        rdma_conn_param.rnr_retry_count(terms, (byte) options.notReadyRetries());
        rdma_conn_param.srq(terms, (byte) (pair.hasSharedReceives() ? 1 : 0));
        rdma_conn_param.qp_num(terms, pair.number);
        return terms;
    }

    synchronized void establish(String attempt) throws DeviceException {
        VerbsCall.ESTABLISH.run(attempt, open());
    }

    /** Rejects a request. Errors are ignored, because the peer may have given up. */
    synchronized void reject(byte[] data) {
        if (!closed) {
            try (Arena arena = Arena.ofConfined()) {
                Rdma.rdma_reject(handle, arena.allocateFrom(JAVA_BYTE, data), (byte) data.length);
            }
        }
    }

    /** Answers the peer's disconnect request, which the peer would otherwise repeat. */
    synchronized void confirmDisconnect() {
        if (!closed) {
            Rdma.rdma_disconnect(handle);
        }
    }

    /** Disconnects, and closes when the peer has confirmed. Closing at once would send the request once only. */
    synchronized void disconnectAndClose() {
        listener = (event, _) -> {
            if (event.type() != RDMA_CM_EVENT_ADDR_CHANGE()) {
                close();
            }
        };
        if (!closed && (disconnected || Rdma.rdma_disconnect(handle) != 0)) {
            close();
        }
    }

    /** Destroys the identifier. The kernel then rejects or disconnects the peer, as the connection's state requires. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (unanswered == null) {
            channel.destroy(handle);
        } else {
            var _ = unanswered.thenRunAsync(
                    () -> {
                        channel.destroy(handle);
                        releasePair.run();
                    },
                    OWN_THREAD);
        }
    }

    private MemorySegment addresses() throws DeviceException {
        return rdma_route.addr(rdma_cm_id.route(open()));
    }

    private MemorySegment open() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the connection identifier has been closed");
        }
        return handle;
    }
}
