package weft.device.shm.memory;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.internal.KeyTable;
import weft.device.internal.KeyedMemory;
import weft.device.shm.system.ShmFailures;
import weft.linux.Linux;
import weft.linux.SharedFiles;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/**
 * A protection domain's regions, by key. Keys are random, because a peer that presents one may be granted the pages.
 */
public final class RegionTable extends KeyTable<ShmRegion> {
    private final RegionArenas arenas;

    public RegionTable(Host host, RegionArenas arenas) {
        super(host);
        this.arenas = arenas;
    }

    public ShmRegion allocate(long size, Set<Access> access) throws DeviceException {
        if (size <= 0) {
            throw new IllegalArgumentException("cannot allocate " + size + " bytes");
        }
        if (size > PeerMapping.LARGEST) {
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "cannot allocate " + size + " bytes: the limit for a region is " + PeerMapping.LARGEST);
        }
        int rights = KeyedMemory.rights(access);
        int file = -1;
        try {
            file = rights == 0 ? -1 : SharedMemory.create("weft-region", size);
            MemorySegment mapping =
                    file < 0 ? SharedMemory.mapPrivate(size) : SharedMemory.mapUnscoped(file, size, true);
            if (file >= 0 && !KeyedMemory.isWritable(rights) && !SharedMemory.sealAgainstNewWriters(file)) {
                Linux.close(file); // This kernel cannot share pages for reading only.
                file = -1;
            }
            RegionArenas.Lease lease = arenas.adopt(mapping);
            return add(lease.memory, rights, file, lease);
        } catch (SystemCallException e) {
            Linux.close(file);
            throw ShmFailures.of("allocate " + size + " bytes of shared memory", e);
        }
    }

    public MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        int rights = KeyedMemory.rights(access);
        if (!memory.isNative()) {
            throw new IllegalArgumentException("cannot register heap memory: it has no fixed address");
        }
        if (memory.isReadOnly() && KeyedMemory.isWritable(rights)) {
            throw new DeviceException(Fault.DENIED, "cannot register read-only memory for remote writes or atomics");
        }
        return add(memory, rights, -1, null);
    }

    /** Registers a mapping whose file peers may map. If the file cannot be handed out, they read through the ring. */
    public MemoryRegion share(MemorySegment mapping, Path file) {
        return add(
                mapping,
                KeyedMemory.READ,
                mapping.byteSize() > PeerMapping.LARGEST ? -1 : SharedFiles.openForPeers(file),
                null);
    }

    private ShmRegion add(MemorySegment memory, int rights, int file, RegionArenas.@Nullable Lease lease) {
        return add(key -> new ShmRegion(this, memory, key, rights, file, lease));
    }
}
