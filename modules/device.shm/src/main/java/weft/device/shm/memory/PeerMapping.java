package weft.device.shm.memory;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLong;
import weft.device.BufferAccess;
import weft.device.internal.KeyedMemory;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.ring.ShmCopies;
import weft.linux.Errno;
import weft.linux.SharedFiles;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/** A peer's region, mapped into this process. Like a {@link ShmChannel}, the mapping has no arena. */
public final class PeerMapping extends KeyedMemory {
    public static final long LARGEST = 1L << 38;

    /** Among a grant's rights, marks a program's file, which is only read and may be truncated at any time. */
    public static final int PLAIN_FILE = 8;

    // Untouched pages cost a peer nothing, so without this limit a peer could use up the JVM's address space.
    private static final long MOST_IN_PROCESS = 1L << 44;
    private static final AtomicLong MAPPED = new AtomicLong();

    /** The slot in the channel's table of granted keys. The peer clears the slot to revoke the grant. */
    public final int index;

    /** Describes a region that a peer may map. The region's file travels with it. */
    public record Grant(int index, int key, int rights, long address, long size) {}

    private PeerMapping(MemorySegment memory, Grant grant) {
        super(memory, grant.address(), grant.key(), grant.rights());
        index = grant.index();
    }

    public static PeerMapping map(Grant grant, int file) throws IOException {
        if (grant.index() < 0
                || grant.index() >= ShmChannel.GRANTS
                || grant.size() > LARGEST
                || grant.size() < 1
                || grant.key() == 0) {
            throw new IOException("a region has an impossible index, size or key");
        }
        if (grant.address() % Long.BYTES != 0) {
            throw new IOException("a region is not aligned");
        }
        if ((grant.rights() & PLAIN_FILE) == 0) {
            SharedMemory.verify(file, grant.size());
        } else if (isWritable(grant.rights())) {
            throw new IOException("a file that can be truncated is granted for writing");
        } else {
            SharedFiles.verify(file, grant.size());
        }
        try {
            if (MAPPED.addAndGet(grant.size()) > MOST_IN_PROCESS || !SharedMemory.hasMappingsToSpare()) {
                throw new SystemCallException("mmap", Errno.ENOMEM);
            }
            return new PeerMapping(SharedMemory.mapUnscoped(file, grant.size(), isWritable(grant.rights())), grant);
        } catch (SystemCallException e) {
            MAPPED.addAndGet(-grant.size());
            throw e;
        }
    }

    /** The range must be one that this mapping {@linkplain #allows allows}. See {@link ShmCopies#place}. */
    public void write(MemorySegment source, long offset, int length, long start, boolean announced) {
        ShmCopies.place(source, offset, memory, start - address, length, announced, source);
        VarHandle.storeStoreFence(); // The next write must not be seen first.
    }

    /**
     * The range must be one that this mapping {@linkplain #allows allows}.
     *
     * @return false if a file has been truncated, and the read must go through the ring for the peer to judge
     */
    public boolean read(MemorySegment target, long offset, int length, long start) {
        VarHandle.fullFence(); // A read must not pass an earlier write, as a load may pass a store.
        if ((rights & PLAIN_FILE) == 0) {
            ShmCopies.toBuffer(memory, start - address, target, offset, length);
        } else if (!readFile(target, offset, length, start - address)) {
            return false;
        }
        VarHandle.acquireFence();
        return true;
    }

    /** Only the JVM's own copy survives the end of a truncated file. */
    private boolean readFile(MemorySegment target, long offset, int length, long from) {
        try {
            MemorySegment.copy(memory, from, target, offset, length);
            BufferAccess.raiseFault(memory);
            return true;
        } catch (InternalError _) {
            return false; // The target may be the truncated one, which the ring finds out too.
        } catch (RuntimeException e) {
            throw BufferAccess.blame(e, target);
        }
    }

    public void unmap() {
        SharedMemory.unmap(memory);
        MAPPED.addAndGet(-size);
    }
}
