package weft.provider.mpxy;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import weft.provider.support.memory.Regions;

/** Where each of a client's regions is mapped, since a post names its buffer by a region's id and an offset. */
final class RegionIds {
    // An entry is written before its id is handed out, so readers need no lock.
    private volatile long[] addresses = new long[16];

    private final TreeMap<Long, Allocation> allocations = new TreeMap<>();

    private record Allocation(int id, MemorySegment memory) {}

    synchronized void put(int id, long address) {
        long[] all = id < addresses.length ? addresses : Arrays.copyOf(addresses, 2 * id);
        all[id] = address;
        addresses = all;
    }

    long address(int id) {
        return addresses[id];
    }

    /** Notes that a region's memory is shared with the daemon, so that parts of it can be registered. */
    synchronized void addAllocation(int id, MemorySegment memory) {
        allocations.put(memory.address(), new Allocation(id, memory));
    }

    /** Forgets a region that is about to be freed. */
    synchronized void remove(int id) {
        allocations.computeIfPresent(addresses[id], (_, known) -> known.id() == id ? null : known);
        put(id, 0);
    }

    /** The id of the allocation that holds some memory, or 0. */
    synchronized int allocationOf(MemorySegment part) {
        Map.Entry<Long, Allocation> below = allocations.floorEntry(part.address());
        return below != null && Regions.contains(below.getValue().memory(), part)
                ? below.getValue().id()
                : 0;
    }
}
