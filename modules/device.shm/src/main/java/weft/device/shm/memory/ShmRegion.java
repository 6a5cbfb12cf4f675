package weft.device.shm.memory;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.device.internal.KeyTable;
import weft.device.internal.KeyedMemory;
import weft.device.internal.PinCount;
import weft.device.shm.ring.ShmCopies;
import weft.linux.Linux;

/**
 * A memory region. A region that is backed by a file can be granted to peers, which then map it and access it directly.
 */
public final class ShmRegion extends KeyedMemory implements MemoryRegion {
    private final KeyTable<ShmRegion> regions;
    private final RegionArenas.@Nullable Lease lease;
    private final Set<Grantee> grantees = new HashSet<>(0);
    private final PinCount pins = new PinCount();
    private final AtomicBoolean released = new AtomicBoolean();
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

    /** Whether the memory is the device's own. Nobody reuses such memory, so an access may race with closing it. */
    public boolean isAllocated() {
        return lease != null;
    }

    /**
     * Begins one copy for a peer, which closing a program's own memory waits for. Call {@link #unpin} even if it throws.
     *
     * @throws weft.device.BadBufferException if the region has been closed
     */
    public void pin() {
        if (lease == null && !pins.pin()) {
            throw BufferAccess.closedRegion();
        }
    }

    public void unpin() {
        if (lease == null) {
            pins.unpin();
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
    public void invalidate() {
        pins.close();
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
    }

    @Override
    public void close() {
        invalidate();
        if (lease != null && !released.getAndSet(true)) {
            lease.release();
        }
    }
}
