package weft.device.shm;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.linux.SharedMemory;

/** A peer's region, mapped into this process. Like a {@link Channel}, it has no arena. */
final class Window extends Span {
    static final long LARGEST = 1L << 38;

    /** Where in the channel the peer shows that the key still works. */
    final int index;

    private Window(MemorySegment memory, Message.Grant grant) {
        super(memory, grant.address(), grant.key(), grant.rights());
        index = grant.index();
    }

    static Window map(Message.Grant grant, int file) throws IOException {
        if (grant.index() < 0 || grant.index() >= Channel.GRANTS || grant.size() > LARGEST || grant.key() == 0) {
            throw new IOException("a region has an impossible index, size or key");
        }
        if (grant.address() % Long.BYTES != 0) {
            throw new IOException("a region is not aligned");
        }
        SharedMemory.verify(file, grant.size());
        return new Window(SharedMemory.mapUnscoped(file, grant.size(), isWritable(grant.rights())), grant);
    }

    void unmap() {
        SharedMemory.unmap(memory);
    }
}
