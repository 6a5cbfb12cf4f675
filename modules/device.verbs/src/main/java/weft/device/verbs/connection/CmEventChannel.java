package weft.device.verbs.connection;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_REQUEST;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static weft.device.verbs.generated.Rdma.RDMA_PS_TCP;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weft.device.DeviceException;
import weft.device.verbs.adapter.VerbsAdapters;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.rdma_cm_event;
import weft.device.verbs.generated.rdma_event_channel;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsCall;

/**
 * The connection manager's event channel, read on the device's thread. Destroying an identifier waits until its events
 * have been acknowledged, so each event is copied and acknowledged before it is delivered.
 */
public final class CmEventChannel {
    final VerbsAdapters adapters;

    private final MemorySegment handle;
    private final NativeLifetime lifetime = new NativeLifetime("the verbs device", this::destroy);
    private final Map<Long, CmId> identifiers = new ConcurrentHashMap<>();
    private final MemorySegment slot = Arena.ofAuto().allocate(ADDRESS);

    public CmEventChannel(VerbsAdapters adapters) throws DeviceException {
        this.adapters = adapters;
        handle = VerbsCall.CREATE_EVENT_CHANNEL.create("open the RDMA connection manager");
        try {
            adapters.watch(rdma_event_channel.fd(handle), lifetime, this::read);
        } catch (DeviceException e) {
            close();
            throw e;
        }
    }

    public CmId createIdentifier() throws DeviceException {
        return lifetime.derive(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment made = arena.allocate(ADDRESS);
                VerbsCall.CREATE_ID.run(
                        "create a connection identifier", handle, made, MemorySegment.NULL, RDMA_PS_TCP());
                return adopt(made.get(Rdma.C_POINTER, 0));
            }
        });
    }

    void destroy(MemorySegment identifier) {
        identifiers.remove(identifier.address());
        Rdma.rdma_destroy_id(identifier);
        lifetime.release();
    }

    /** Must not be called until the device's thread has ended. */
    public void close() {
        lifetime.close();
        identifiers.values().forEach(CmId::close);
    }

    private CmId adopt(MemorySegment made) {
        CmId identifier = new CmId(this, made);
        identifiers.put(made.address(), identifier);
        return identifier;
    }

    private void read() {
        if (Rdma.rdma_get_cm_event(handle, slot) != 0) {
            return;
        }
        MemorySegment raw = slot.get(Rdma.C_POINTER, 0);
        CmEvent event = CmEvent.copyOf(raw);
        MemorySegment subject = rdma_cm_event.id(raw);
        boolean request = event.type() == RDMA_CM_EVENT_CONNECT_REQUEST();
        CmId target = identifiers.get((request ? rdma_cm_event.listen_id(raw) : subject).address());
        String removed = event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL() ? CmId.adapterName(subject) : null;
        Rdma.rdma_ack_cm_event(raw);

        if (removed != null) {
            adapters.onRemoved(removed);
        }
        if (request && (target == null || !lifetime.tryRetain())) {
            Rdma.rdma_destroy_id(subject);
        } else if (target != null) {
            target.deliver(event, request ? adopt(subject) : target);
        }
    }

    private void destroy() {
        Rdma.rdma_destroy_event_channel(handle);
    }
}
