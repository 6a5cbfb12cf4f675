package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_EVENT_CQ_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_DEVICE_FATAL;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_PORT_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_ACCESS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_FATAL;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_LAST_WQE_REACHED;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_REQ_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_SRQ_ERR;
import static weft.device.verbs.generated.Rdma.IBV_LINK_LAYER_ETHERNET;
import static weft.device.verbs.generated.Rdma.IBV_PORT_ACTIVE;
import static weft.device.verbs.generated.Rdma.IBV_TRANSPORT_IB;
import static weft.device.verbs.generated.Rdma.IBV_TRANSPORT_IWARP;
import static weft.device.verbs.generated.Rdma.IB_UVERBS_QPF_GRH_REQUIRED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Status;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_async_event;
import weft.device.verbs.generated.ibv_context;
import weft.device.verbs.generated.ibv_device;
import weft.device.verbs.generated.ibv_device_attr;
import weft.device.verbs.generated.ibv_gid_entry;
import weft.device.verbs.generated.ibv_port_attr;
import weft.device.verbs.library.DataPath;
import weft.device.verbs.library.DeviceList;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.VerbsGid;
import weft.linux.EpollThread;

/**
 * An open adapter ({@code ibv_context}): its attributes, and the reading of its asynchronous events
 * on the device's thread.
 *
 * <p>Every event is acknowledged before a work queue's lock is taken, because destroying a queue waits for its
 * acknowledgements with that lock held.
 */
final class AdapterContext {
    private static final int USUAL_LARGEST_MESSAGE = 1 << 30;
    private static final int MOST_GIDS = 2047; // This many entries fit in one attribute of a kernel call.

    final String name;
    final MemorySegment handle;
    final DataPath path;
    final NativeLifetime lifetime;
    final AdapterFamily family;
    final MemorySegment attributes = ibv_device_attr.allocate(Arena.ofAuto());

    private final VerbsAdapters adapters;
    private final EpollThread thread;

    private final Map<Long, VerbsPair> pairs = new ConcurrentHashMap<>();
    private final Map<Integer, Host.Timer> outages = new ConcurrentHashMap<>();
    private final MemorySegment event = ibv_async_event.allocate(Arena.ofAuto());

    private volatile boolean lost;

    /** The attributes of a port that this device uses. */
    record Port(boolean active, boolean ethernet, int lid, int mtu, int largestMessage, boolean needsRoutingHeader) {}

    /** An entry of a port's GID table. */
    record GidEntry(VerbsGid gid, int port, int index, int type) {}

    private AdapterContext(String name, MemorySegment handle, VerbsAdapters adapters) throws DeviceException {
        this.name = name;
        this.handle = handle;
        VerbsErrors.check("query " + name, Rdma.ibv_query_device(handle, attributes));
        path = DataPath.of(handle);
        lifetime = new NativeLifetime(name, this::destroy);
        this.adapters = adapters;
        thread = adapters.thread();
        family = AdapterFamily.of(ibv_device_attr.vendor_id(attributes), name);
    }

    static AdapterContext open(String name, VerbsAdapters adapters) throws DeviceException {
        try (DeviceList list = new DeviceList()) {
            MemorySegment handle = list.open(name);
            try {
                return new AdapterContext(name, handle, adapters);
            } catch (DeviceException e) {
                Rdma.ibv_close_device(handle);
                throw e;
            }
        }
    }

    boolean isIwarp() {
        return transport() == IBV_TRANSPORT_IWARP();
    }

    /** Whether the adapter has reliable connections, which EFA and usNIC lack. */
    boolean isSupported() {
        return transport() == IBV_TRANSPORT_IB() || isIwarp();
    }

    private int transport() {
        return ibv_device.transport_type(ibv_context.device(handle));
    }

    Port port(int number) throws DeviceException {
        return lifetime.borrow(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment port = ibv_port_attr.allocate(arena); // The library fills only a part; the rest is zero.
                VerbsErrors.check(
                        "query port " + number + " of " + name, Rdma.ibv_query_port(handle, (byte) number, port));
                long largest = Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(port)); // MANA leaves it 0.
                return new Port(
                        ibv_port_attr.state(port) == IBV_PORT_ACTIVE(),
                        ibv_port_attr.link_layer(port) == IBV_LINK_LAYER_ETHERNET(),
                        Short.toUnsignedInt(ibv_port_attr.lid(port)),
                        128 << ibv_port_attr.active_mtu(port),
                        (int) Math.min(largest == 0 ? USUAL_LARGEST_MESSAGE : largest, Integer.MAX_VALUE),
                        (ibv_port_attr.flags(port) & IB_UVERBS_QPF_GRH_REQUIRED()) != 0);
            }
        });
    }

    /** Returns the valid GID entries of every port, which change as addresses come and go. */
    List<GidEntry> gids() throws DeviceException {
        return lifetime.borrow(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment table = ibv_gid_entry.allocateArray(MOST_GIDS, arena);
                long count = Rdma._ibv_query_gid_table(handle, table, MOST_GIDS, 0, ibv_gid_entry.sizeof());
                VerbsErrors.check("read the GIDs of " + name, (int) Math.min(count, 0));
                List<GidEntry> entries = new ArrayList<>();
                for (int i = 0; i < count; i++) {
                    MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                    entries.add(new GidEntry(
                            VerbsGid.read(ibv_gid_entry.gid(entry)),
                            ibv_gid_entry.port_num(entry),
                            ibv_gid_entry.gid_index(entry),
                            ibv_gid_entry.gid_type(entry)));
                }
                return entries;
            }
        });
    }

    void start() throws DeviceException {

        adapters.watch(ibv_context.async_fd(handle), lifetime, this::readAdapterEvent);
    }

    void add(VerbsPair pair) {
        pairs.put(pair.handle, pair);
    }

    /** Must precede destroying the queue pair, because the next queue pair may get the same native address. */
    void remove(VerbsPair pair) {
        pairs.remove(pair.handle);
    }

    /** Whether the adapter has failed for good. */
    boolean isLost() {
        return lost;
    }

    /** Marks the adapter as lost, and breaks all its queue pairs. Runs on the device's thread. */
    void lose(String why) {
        lost = true;
        stopWatching();
        adapters.forget(this);
        pairs.values().forEach(pair -> pair.breakFromOutside(Status.DEVICE_FAILED, name + " " + why));
    }

    private void destroy() {
        outages.values().forEach(Host.Timer::cancel);
        stopWatching();

        Rdma.ibv_close_device(handle);
    }

    private void stopWatching() {

        thread.forget(ibv_context.async_fd(handle));
    }

    private void readAdapterEvent() {
        if (Rdma.ibv_get_async_event(handle, event) != 0) {
            return;
        }
        int type = ibv_async_event.event_type(event);
        MemorySegment element = ibv_async_event.element(event);
        long subject = ibv_async_event.element.qp(element).address();
        // The subject cannot be destroyed, and its address reused, until the event has been acknowledged.
        VerbsPair pair = pairs.get(subject);
        List<VerbsPair> users = type == IBV_EVENT_CQ_ERR() || type == IBV_EVENT_SRQ_ERR()
                ? pairs.values().stream()
                        .filter(each -> each.usesQueue(subject))
                        .toList()
                : List.of();
        Rdma.ibv_ack_async_event(event);
        users.forEach(user -> user.onQueueFailed(subject));
        onAdapterEvent(type, ibv_async_event.element.port_num(element), pair);
    }

    /** The event's type says whether {@code port} or {@code pair} is valid. */
    void onAdapterEvent(int type, int port, @Nullable VerbsPair pair) {
        if (type == IBV_EVENT_DEVICE_FATAL()) {
            lose("has failed or been removed");
        } else if (type == IBV_EVENT_PORT_ERR()) {
            onPortDown(port);
        } else if (pair != null && type == IBV_EVENT_QP_ACCESS_ERR()) {
            pair.breakFromOutside(Status.REMOTE_ACCESS, "the peer named memory that it may not use");
        } else if (pair != null && type == IBV_EVENT_QP_REQ_ERR()) {
            pair.breakFromOutside(Status.PROTOCOL, "the peer sent an invalid request");
        } else if (pair != null && type == IBV_EVENT_QP_LAST_WQE_REACHED()) {
            pair.onLastRequestReached();
        } else if (pair != null && type == IBV_EVENT_QP_FATAL() && isIwarp()) {
            pair.breakFromOutside(Status.PEER_GONE, "the iWARP connection was aborted");
        } else if (pair != null && type == IBV_EVENT_QP_FATAL()) {
            pair.breakFromOutside(Status.DEVICE_FAILED, name + " reported a fatal error of the queue pair");
        }
    }

    /** Retransmission survives a short outage, so connections fail only after the time that all retries would take. */
    private void onPortDown(int port) {
        Host.Timer earlier =
                outages.put(port, adapters.host.schedule(adapters.settings.retryLimitNanos(), () -> giveUp(port)));
        if (earlier != null) {
            earlier.cancel();
        }
    }

    private void giveUp(int port) {
        if (isDown(port)) {
            for (VerbsPair pair : pairs.values()) {
                if (pair.adapter.port == port && pair instanceof VerbsReliablePair) {
                    pair.breakFromOutside(Status.DEVICE_FAILED, pair.adapter + " has lost its link");
                }
            }
        }
    }

    boolean isDown(int port) {
        try {
            return !port(port).active();
        } catch (DeviceException _) {
            return true;
        }
    }
}
