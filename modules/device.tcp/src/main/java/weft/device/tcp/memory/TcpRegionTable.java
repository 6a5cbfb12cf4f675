package weft.device.tcp.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.function.Consumer;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.internal.KeyTable;
import weft.device.internal.KeyedMemory;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** The regions of one protection domain, and the checks on every local and remote access. Thread-safe. */
public final class TcpRegionTable {
    private static final int PAGE = 4096;
    private static final Thread ANOTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    private final Host host;
    private final Consumer<Arena> freeArena;
    private final KeyTable<TcpRegion> regions;

    public TcpRegionTable(Host host, Consumer<Arena> freeArena) {
        this.host = host;
        this.freeArena = freeArena;
        regions = new KeyTable<>(host);
    }

    @SuppressWarnings("MustBeClosedChecker") // The region closes the arena.
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        if (size < 0) {
            throw new IllegalArgumentException("cannot allocate " + size + " bytes");
        }
        Arena arena = Arena.ofShared();
        try {
            return add(arena.allocate(size, PAGE), access, () -> freeArena.accept(arena));
        } catch (OutOfMemoryError | IllegalArgumentException e) {
            arena.close();
            throw new DeviceException(
                    Fault.NO_RESOURCES, "cannot allocate " + size + " bytes: the system is out of memory", e);
        }
    }

    public MemoryRegion register(MemorySegment memory, Set<Access> access) {
        if (!memory.isNative() || !memory.isAccessibleBy(ANOTHER_THREAD)) {
            throw new IllegalArgumentException("cannot register heap or confined memory; use a shared arena");
        }
        if (memory.isReadOnly() && KeyedMemory.isWritable(KeyedMemory.rights(access))) {
            throw new IllegalArgumentException("cannot register read-only memory for " + access);
        }
        return add(memory, access, () -> {});
    }

    private TcpRegion add(MemorySegment memory, Set<Access> access, Runnable free) {
        // The offset in the page is kept, so that a word is aligned for the peer exactly when it is for us.
        long address = (host.randomLong() >>> 2 & -PAGE) + memory.address() % PAGE;
        return regions.add(key -> new TcpRegion(memory, key, address, access, regions::remove, free));
    }

    /** Returns the region that a peer named, after checking the key, the bounds and the right. */
    public TcpRegion find(int key, long address, int length, int right) throws TcpPairError {
        TcpRegion region = regions.find(key);
        boolean write = right == KeyedMemory.WRITE;
        if (region == null) {
            throw (write ? Termination.WRITE_KEY : Termination.READ_KEY).found();
        }
        if (!region.covers(address, length)) {
            throw (write ? Termination.WRITE_BOUNDS : Termination.READ_BOUNDS).found();
        }
        if ((region.rights & right) == 0) {
            throw Termination.RIGHTS.found();
        }
        return region;
    }

    /** Whether a local buffer is valid. A key is optional, but must be right if it is given. */
    public boolean allows(MemorySegment buffer, long offset, int length, int key, boolean writing) {
        return regions.permits(buffer, offset, length, key) && !(writing && length > 0 && buffer.isReadOnly());
    }
}
