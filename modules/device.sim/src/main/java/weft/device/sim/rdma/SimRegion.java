package weft.device.sim.rdma;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.device.internal.KeyedMemory;
import weft.device.sim.world.SimResource;

/** Registered memory. Its remote address is derived from its key, so that runs repeat. */
final class SimRegion extends KeyedMemory implements MemoryRegion, SimResource {
    private final SimDomain domain;
    private @Nullable Arena arena;

    SimRegion(SimDomain domain, MemorySegment segment, @Nullable Arena arena, Set<Access> access, int key) {
        super(segment, (long) key << 32 | (segment.address() & (Long.BYTES - 1)), key, rights(access));
        this.domain = domain;
        this.arena = arena;
    }

    /** Differs from the local key, so that mixing them up is noticed. */
    @Override
    public int remoteKey() {
        return key + 1;
    }

    static @Nullable MemorySegment slice(MemorySegment whole, long offset, int length) {
        boolean inside = offset >= 0 && length >= 0 && offset <= whole.byteSize() - length;
        if (!inside || !whole.scope().isAlive()) {
            return null;
        }
        try {
            BufferAccess.probe(whole, offset, length);
        } catch (BadBufferException _) {
            return null;
        }
        return whole.asSlice(offset, length);
    }

    @Override
    public void free() {
        if (arena != null) {
            arena.close();
            arena = null;
        }
    }

    @Override
    public void invalidate() {
        domain.forget(this);
    }

    @Override
    public void close() {
        domain.device.machine.closed(this);
        invalidate();
        free();
    }

    @Override
    public String toString() {
        return domain.device.machine + " region of " + size + " bytes";
    }
}
