package weft.device.shm.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The local memory of a posted operation. */
public class PostedBuffer {
    long id;
    public long offset;
    public int length;
    int localKey;

    // Null stands for no segment, because storing any other reference can cost a fence.
    private @Nullable MemorySegment segment;

    final void set(long newId, MemorySegment memory, long newOffset, int newLength, int newKey) {
        id = newId;
        segment = memory;
        offset = newOffset;
        length = newLength;
        localKey = newKey;
    }

    public final MemorySegment segment() {
        return segment == null ? MemorySegment.NULL : segment;
    }

    public final void hold(MemorySegment memory) {
        segment = memory;
    }

    /** Drops the reference, so that the memory can be collected. */
    final void dropSegment() {
        segment = null;
    }
}
