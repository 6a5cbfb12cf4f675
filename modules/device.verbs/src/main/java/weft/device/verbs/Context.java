package weft.device.verbs;

import static weft.device.verbs.generated.Rdma.IBV_LINK_LAYER_ETHERNET;
import static weft.device.verbs.generated.Rdma.IBV_PORT_ACTIVE;
import static weft.device.verbs.generated.Rdma.IBV_TRANSPORT_IWARP;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import weft.device.DeviceException;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_context;
import weft.device.verbs.generated.ibv_device;
import weft.device.verbs.generated.ibv_device_attr;
import weft.device.verbs.generated.ibv_gid_entry;
import weft.device.verbs.generated.ibv_port_attr;

/** One open adapter, with all its ports. Thread-safe. */
final class Context {
    private static final int MOST_GIDS = 2047; // What fits in one kernel attribute.

    final String name;
    final MemorySegment handle;
    final DataPath path;
    final Lifetime lifetime;
    final AdapterEvents events;
    final MemorySegment attributes = ibv_device_attr.allocate(Arena.ofAuto());

    /** What matters of a port's attributes. */
    record Port(int number, boolean active, boolean ethernet, int lid, int mtu, int largestMessage) {}

    /** An entry of a port's GID table. */
    record GidEntry(Gid gid, int port, int index, int type) {}

    private Context(String name, MemorySegment handle, VerbsDevice device) throws DeviceException {
        this.name = name;
        this.handle = handle;
        Failures.check("query " + name, Rdma.ibv_query_device(handle, attributes));
        path = DataPath.of(handle);
        lifetime = new Lifetime(name, this::destroy);
        events = new AdapterEvents(this, device);
    }

    static Context open(String name, VerbsDevice device) throws DeviceException {
        try (DeviceList adapters = new DeviceList()) {
            MemorySegment handle = adapters.open(name);
            try {
                return new Context(name, handle, device);
            } catch (DeviceException e) {
                Rdma.ibv_close_device(handle);
                throw e;
            }
        }
    }

    boolean isIwarp() {
        return ibv_device.transport_type(ibv_context.device(handle)) == IBV_TRANSPORT_IWARP();
    }

    Port port(int number) throws DeviceException {
        return lifetime.borrow(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment port = ibv_port_attr.allocate(arena); // Zeroed: the exported function fills only a part.
                Failures.check(
                        "query port " + number + " of " + name, Rdma.ibv_query_port(handle, (byte) number, port));
                return new Port(
                        number,
                        ibv_port_attr.state(port) == IBV_PORT_ACTIVE(),
                        ibv_port_attr.link_layer(port) == IBV_LINK_LAYER_ETHERNET(),
                        Short.toUnsignedInt(ibv_port_attr.lid(port)),
                        128 << ibv_port_attr.active_mtu(port),
                        (int) Math.min(Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(port)), Integer.MAX_VALUE));
            }
        });
    }

    /** The valid entries of every port. They change as addresses come and go. */
    List<GidEntry> gids() throws DeviceException {
        return lifetime.borrow(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment table = ibv_gid_entry.allocateArray(MOST_GIDS, arena);
                long count = Rdma._ibv_query_gid_table(handle, table, MOST_GIDS, 0, ibv_gid_entry.sizeof());
                Failures.check("read the GIDs of " + name, (int) Math.min(count, 0));
                List<GidEntry> entries = new ArrayList<>();
                for (int i = 0; i < count; i++) {
                    MemorySegment entry = ibv_gid_entry.asSlice(table, i);
                    entries.add(new GidEntry(
                            Gid.read(ibv_gid_entry.gid(entry)),
                            ibv_gid_entry.port_num(entry),
                            ibv_gid_entry.gid_index(entry),
                            ibv_gid_entry.gid_type(entry)));
                }
                return entries;
            }
        });
    }

    private void destroy() {
        events.close();
        Rdma.ibv_close_device(handle);
    }
}
