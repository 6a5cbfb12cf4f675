package weft.device.shm;

import java.lang.foreign.MemorySegment;

/** The local memory of a posted operation. */
class Buffer {
    private static final int LARGE = 64 * 1024;

    long id;
    MemorySegment segment = MemorySegment.NULL;
    long offset;
    int length;
    int localKey;

    /** Stores a reference only if it differs, since that can cost a fence. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    final void hold(MemorySegment memory) {
        if (segment != memory) {
            segment = memory;
        }
    }

    /** Lets a large buffer be collected. */
    final void letGo() {
        if (segment.byteSize() > LARGE && length > Entry.CARRIED) {
            segment = MemorySegment.NULL;
        }
    }
}
