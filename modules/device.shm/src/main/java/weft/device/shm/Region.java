package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.linux.Linux;

/** A memory region. One that has a file can be lent to peers, which then reach it directly. */
final class Region extends Span implements MemoryRegion {
    private final Domain domain;
    private final Arenas.@Nullable Lease lease;
    private final Set<Grants> borrowers = new HashSet<>(0);
    private volatile int file;
    private volatile boolean closed;

    Region(Domain domain, MemorySegment memory, int key, int rights, int file, Arenas.@Nullable Lease lease) {
        super(memory, memory.address(), key, rights);
        this.domain = domain;
        this.file = file;
        this.lease = lease;
    }

    @Override
    public MemorySegment segment() {
        return memory;
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public int localKey() {
        return key;
    }

    @Override
    public int remoteKey() {
        return key;
    }

    @Override
    public void copyTo(long offset, MemorySegment target, long targetOffset, int length) {
        if (lease != null) {
            Transfers.toBuffer(memory, offset, target, targetOffset, length);
        } else {
            BufferAccess.probe(memory, offset, length); // Registered memory may be a mapped file.
            BufferAccess.toBuffer(memory, offset, target, targetOffset, length);
        }
    }

    boolean isClosed() {
        return closed;
    }

    boolean isLendable() {
        return file >= 0;
    }

    /** The open file, or -1. It stays open while the caller holds this object's monitor. */
    int file() {
        return file;
    }

    /** Hands the file over, so that nobody else can be lent these pages. */
    synchronized int takeFile() {
        int taken = file;
        file = -1;
        return taken;
    }

    synchronized void addBorrower(Grants grants) {
        borrowers.add(grants);
    }

    synchronized void removeBorrower(Grants grants) {
        borrowers.remove(grants);
    }

    @Override
    public void close() {
        List<Grants> revoked;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            Linux.close(takeFile());
            revoked = List.copyOf(borrowers);
        }
        domain.remove(this);
        for (Grants grants : revoked) {
            grants.revoke(this);
        }
        if (lease != null) {
            lease.release();
        }
    }
}
