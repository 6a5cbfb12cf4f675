package weft.device.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_CONNECT_REQUEST;
import static weft.device.verbs.generated.Rdma.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static weft.device.verbs.generated.Rdma.RDMA_PS_TCP;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weft.device.DeviceException;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.rdma_cm_event;
import weft.device.verbs.generated.rdma_event_channel;

/**
 * The connection manager's channel, read on the device's thread. Destroying an identifier waits until its events have been
 * acknowledged, so each is copied and acknowledged before anyone hears of it.
 */
final class EventChannel {
    private final VerbsDevice device;
    private final MemorySegment handle;
    private final Lifetime lifetime = new Lifetime("the verbs device", this::destroy);
    private final Map<Long, Identifier> identifiers = new ConcurrentHashMap<>();
    private final MemorySegment slot = Arena.ofAuto().allocate(ADDRESS);

    private EventChannel(VerbsDevice device) throws DeviceException {
        this.device = device;
        handle = Call.CREATE_EVENT_CHANNEL.create("open the RDMA connection manager");
    }

    static EventChannel open(VerbsDevice device) throws DeviceException {
        EventChannel channel = new EventChannel(device);
        try {
            device.watch(rdma_event_channel.fd(channel.handle), channel.lifetime, channel::read);
        } catch (DeviceException e) {
            channel.close();
            throw e;
        }
        return channel;
    }

    Identifier createIdentifier() throws DeviceException {
        return lifetime.derive(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment made = arena.allocate(ADDRESS);
                Call.CREATE_ID.run("create a connection identifier", handle, made, MemorySegment.NULL, RDMA_PS_TCP());
                return adopt(made.get(Rdma.C_POINTER, 0));
            }
        });
    }

    void destroy(MemorySegment identifier) {
        identifiers.remove(identifier.address());
        Rdma.rdma_destroy_id(identifier);
        lifetime.release();
    }

    /** Call it when the device's thread has ended. */
    void close() {
        lifetime.close();
        identifiers.values().forEach(Identifier::close);
    }

    private Identifier adopt(MemorySegment made) {
        Identifier identifier = new Identifier(this, made);
        identifiers.put(made.address(), identifier);
        return identifier;
    }

    private void read() {
        if (Rdma.rdma_get_cm_event(handle, slot) != 0) {
            return;
        }
        MemorySegment raw = slot.get(Rdma.C_POINTER, 0);
        ManagerEvent event = ManagerEvent.copyOf(raw);
        MemorySegment subject = rdma_cm_event.id(raw);
        boolean request = event.type() == RDMA_CM_EVENT_CONNECT_REQUEST();
        Identifier target = identifiers.get((request ? rdma_cm_event.listen_id(raw) : subject).address());
        String removed = event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL() ? Identifier.adapterName(subject) : null;
        Rdma.rdma_ack_cm_event(raw);

        if (removed != null) {
            device.onRemoved(removed);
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
