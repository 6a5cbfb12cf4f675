package weft.device.verbs.library;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_device;

/** The adapters that libibverbs has a driver for, at one moment. */
public final class DeviceList implements AutoCloseable {
    private final MemorySegment list;
    private final Map<String, MemorySegment> byName = new TreeMap<>();

    public DeviceList() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment count = arena.allocate(JAVA_INT);
            list = Rdma.ibv_get_device_list(count);
            for (int i = 0; list.address() != 0 && i < count.get(JAVA_INT, 0); i++) {
                MemorySegment device = list.getAtIndex(Rdma.C_POINTER, i);
                byName.put(nameOf(device), device);
            }
        }
    }

    public static String nameOf(MemorySegment device) {
        return ibv_device.name(device).getString(0);
    }

    public static boolean isIwarp(MemorySegment device) {
        return ibv_device.transport_type(device) == Rdma.IBV_TRANSPORT_IWARP();
    }

    public boolean hasIwarp() {
        return byName.values().stream().anyMatch(DeviceList::isIwarp);
    }

    public List<String> names() {
        return List.copyOf(byName.keySet());
    }

    public MemorySegment open(String name) throws DeviceException {
        MemorySegment device = byName.get(name);
        if (device == null) {
            throw VerbsErrors.cannot(Fault.UNAVAILABLE, "open " + name, "it has been removed");
        }
        return VerbsCall.OPEN_DEVICE.create("open " + name, device);
    }

    @Override
    public void close() {
        if (list.address() != 0) {
            Rdma.ibv_free_device_list(list);
        }
    }
}
