package weft.device.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_DEVICE_FATAL;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_PORT_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_ACCESS_ERR;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_FATAL;
import static weft.device.verbs.generated.Rdma.IBV_EVENT_QP_REQ_ERR;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.base.collections.IntMap;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Status;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_async_event;
import weft.device.verbs.generated.ibv_comp_channel;
import weft.device.verbs.generated.ibv_context;
import weft.linux.EpollThread;

/**
 * Reads an adapter's completion channel and asynchronous events, on the device's thread. Every event is acknowledged
 * before a work queue's lock is taken: destroying a queue waits for its acknowledgements with that lock held.
 */
final class AdapterEvents {
    final MemorySegment channel;

    private final Context context;
    private final VerbsDevice device;
    private final EpollThread thread;
    private final IntMap<CompletionRing> rings = new IntMap<>();
    private final Map<Long, VerbsPair> pairs = new ConcurrentHashMap<>();
    private final Map<Integer, Host.Timer> outages = new ConcurrentHashMap<>();
    private final MemorySegment event = ibv_async_event.allocate(Arena.ofAuto());
    private final MemorySegment queue = Arena.ofAuto().allocate(ADDRESS);
    private final MemorySegment serial = Arena.ofAuto().allocate(ADDRESS);
    private volatile boolean lost;

    AdapterEvents(Context context, VerbsDevice device) throws DeviceException {
        this.context = context;
        this.device = device;
        thread = device.thread();
        channel = Call.CREATE_COMP_CHANNEL.create("create a completion channel on " + context.name, context.handle);
    }

    void start() throws DeviceException {
        device.watch(ibv_comp_channel.fd(channel), context.lifetime, this::readCompletionEvent);
        device.watch(ibv_context.async_fd(context.handle), context.lifetime, this::readAdapterEvent);
    }

    synchronized void add(CompletionRing ring) {
        rings.put(ring.serial, ring);
    }

    synchronized void remove(CompletionRing ring) {
        rings.remove(ring.serial);
    }

    private synchronized @Nullable CompletionRing ring(int serial) {
        return rings.get(serial);
    }

    void add(VerbsPair pair) {
        pairs.put(pair.handle, pair);
    }

    /** Call before destroying the pair, since the next one may get its address. */
    void remove(VerbsPair pair) {
        pairs.remove(pair.handle);
    }

    /** Whether the adapter has failed for good. */
    boolean isLost() {
        return lost;
    }

    /** Breaks every queue pair. Call it on the device's thread. */
    void lose(String why) {
        lost = true;
        stopWatching();
        device.forget(context);
        pairs.values().forEach(pair -> pair.breakFromOutside(Status.DEVICE_FAILED, context.name + " " + why));
    }

    void close() {
        outages.values().forEach(Host.Timer::cancel);
        stopWatching();
        Rdma.ibv_destroy_comp_channel(channel);
    }

    private void stopWatching() {
        thread.forget(ibv_comp_channel.fd(channel));
        thread.forget(ibv_context.async_fd(context.handle));
    }

    /** Allocates nothing, unless the ring is being closed. */
    private void readCompletionEvent() {
        if (Rdma.ibv_get_cq_event(channel, queue, serial) == 0) {
            CompletionRing ring = ring((int) serial.get(JAVA_LONG, 0));
            Rdma.ibv_ack_cq_events(ring == null ? queue.get(ADDRESS, 0) : ring.handle, 1);
            if (ring != null) {
                ring.onEvent();
            }
        }
    }

    private void readAdapterEvent() {
        if (Rdma.ibv_get_async_event(context.handle, event) != 0) {
            return;
        }
        int type = ibv_async_event.event_type(event);
        MemorySegment element = ibv_async_event.element(event);
        VerbsPair pair = pairs.get(ibv_async_event.element.qp(element).address());
        Rdma.ibv_ack_async_event(event);
        onAdapterEvent(type, ibv_async_event.element.port_num(element), pair);
    }

    /** The type says which of the other two means anything. */
    void onAdapterEvent(int type, int port, @Nullable VerbsPair pair) {
        if (type == IBV_EVENT_DEVICE_FATAL()) {
            lose("has failed or been removed");
        } else if (type == IBV_EVENT_PORT_ERR()) {
            onPortDown(port);
        } else if (pair != null && type == IBV_EVENT_QP_ACCESS_ERR()) {
            pair.breakFromOutside(Status.REMOTE_ACCESS, "the peer named memory that it may not use");
        } else if (pair != null && type == IBV_EVENT_QP_REQ_ERR()) {
            pair.breakFromOutside(Status.PROTOCOL, "the peer sent an invalid request");
        } else if (pair != null && type == IBV_EVENT_QP_FATAL()) {
            pair.breakFromOutside(Status.DEVICE_FAILED, context.name + " reported a fatal error of the queue pair");
        }
    }

    /** A short outage is covered by retries, so connections get as long as those would give them. */
    private void onPortDown(int port) {
        Host.Timer earlier = outages.put(port, device.host.schedule(device.tuning.patienceNanos(), () -> giveUp(port)));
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
            return !context.port(port).active();
        } catch (DeviceException _) {
            return true;
        }
    }
}
