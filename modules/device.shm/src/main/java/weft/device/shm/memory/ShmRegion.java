package weft.device.shm.memory;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.device.internal.KeyTable;
import weft.device.internal.KeyedMemory;
import weft.device.shm.ring.ShmCopies;
import weft.linux.Linux;

/**
 * A memory region. A region that is backed by a file can be granted to peers, which then map it and access it directly.
 */
public final class ShmRegion extends KeyedMemory implements MemoryRegion {
    private final KeyTable<ShmRegion> regions;
    private final RegionArenas.@Nullable Lease lease;
    private final Set<Grantee> grantees = new HashSet<>(0);
    private volatile int file;
    private volatile boolean closed;

    /** A queue pair whose peer has mapped the region. */
    public interface Grantee {
        void revoke(ShmRegion region);
    }

    ShmRegion(
            KeyTable<ShmRegion> regions,
            MemorySegment memory,
            int key,
            int rights,
            int file,
            RegionArenas.@Nullable Lease lease) {
        super(memory, memory.address(), key, rights);
        this.regions = regions;
        this.file = file;
        this.lease = lease;
    }

    @Override
    public void copyTo(long offset, MemorySegment target, long targetOffset, int length) {
        if (lease != null) {
            ShmCopies.toBuffer(memory, offset, target, targetOffset, length);
        } else {
            BufferAccess.probe(memory, offset, length); // Registered memory may be a mapped file.
            BufferAccess.toBuffer(memory, offset, target, targetOffset, length);
        }
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean isGrantable() {
        return file >= 0;
    }

    /**
     * Returns the region's descriptor, or -1. The descriptor stays open while the caller holds this object's monitor.
     */
    public int file() {
        return file;
    }

    /** Hands the descriptor to the caller, so that no other peer can be granted these pages. */
    public synchronized int takeFile() {
        int taken = file;
        file = -1;
        return taken;
    }

    public synchronized void addGrantee(Grantee grantee) {
        grantees.add(grantee);
    }

    public synchronized void removeGrantee(Grantee grantee) {
        grantees.remove(grantee);
    }

    @Override
    public void close() {
        List<Grantee> revoked;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            Linux.close(takeFile());
            revoked = List.copyOf(grantees);
        }
        regions.remove(this);
        revoked.forEach(grantee -> grantee.revoke(this));
        if (lease != null) {
            lease.release();
        }
    }
}
