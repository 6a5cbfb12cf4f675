package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.internal.KeyTable;
import weft.linux.Linux;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/** A protection domain's regions, by key. Keys are random, because a peer that presents one may be granted the pages. */
final class RegionTable {
    private final Arenas arenas;
    private final KeyTable<Region> regions;

    RegionTable(Host host, Arenas arenas) {
        this.arenas = arenas;
        regions = new KeyTable<>(host);
    }

    @Nullable
    Region find(int key) {
        return regions.find(key);
    }

    /** Whether a local buffer lies inside its segment, and needs no key or has the right one. */
    boolean permits(MemorySegment segment, long offset, int length, int localKey) {
        if (length != 0 && (length < 0 || offset < 0 || offset > segment.byteSize() - length)) {
            return false;
        }
        if (localKey == MemoryRegion.NO_KEY || length == 0) {
            return true;
        }
        Region region = find(localKey);
        return region != null && segment.isNative() && region.covers(segment.address() + offset, length);
    }

    Region allocate(long size, Set<Access> access) throws DeviceException {
        if (size <= 0) {
            throw new IllegalArgumentException("cannot allocate " + size + " bytes");
        }
        if (size > Window.LARGEST) {
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "cannot allocate " + size + " bytes: the limit for a region is " + Window.LARGEST);
        }
        int rights = Span.rights(access);
        int file = -1;
        try {
            file = rights == 0 ? -1 : SharedMemory.create("weft-region", size);
            MemorySegment mapping =
                    file < 0 ? SharedMemory.mapPrivate(size) : SharedMemory.mapUnscoped(file, size, true);
            if (file >= 0 && !Span.isWritable(rights) && !SharedMemory.sealAgainstNewWriters(file)) {
                Linux.close(file); // This kernel cannot share pages for reading only.
                file = -1;
            }
            Arenas.Lease lease = arenas.adopt(mapping);
            return add(lease.memory, rights, file, lease);
        } catch (SystemCallException e) {
            Linux.close(file);
            throw Failures.of("allocate " + size + " bytes of shared memory", e);
        }
    }

    MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        int rights = Span.rights(access);
        if (!memory.isNative()) {
            throw new IllegalArgumentException("cannot register heap memory: it has no fixed address");
        }
        if (memory.isReadOnly() && Span.isWritable(rights)) {
            throw new DeviceException(Fault.DENIED, "cannot register read-only memory for remote writes or atomics");
        }
        return add(memory, rights, -1, null);
    }

    void remove(Region region) {
        regions.remove(region);
    }

    private Region add(MemorySegment memory, int rights, int file, Arenas.@Nullable Lease lease) {
        return regions.add(key -> new Region(this, memory, key, rights, file, lease));
    }
}
