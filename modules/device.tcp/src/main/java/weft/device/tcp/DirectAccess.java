package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Lets a socket reach a caller's segment without a copy. Channels want a {@code ByteBuffer}, and making one allocates,
 * so that is done only for a segment that keeps coming back.
 */
final class DirectAccess {
    private static final int USES_BEFORE_ADOPTION = 4;

    private MemorySegment adopted = MemorySegment.NULL;
    private @Nullable Windows windows;
    private MemorySegment candidate = MemorySegment.NULL;
    private int uses;

    /** Returns windows on the segment, or null if it must be copied. */
    @Nullable
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"
    }) // Equal segments may differ in size, lifetime and rights.
    Windows to(MemorySegment segment) {
        if (!segment.isNative()
                || segment.byteSize() > Integer.MAX_VALUE - Long.BYTES
                || !segment.scope().isAlive()
                || !segment.isAccessibleBy(Thread.currentThread())) {
            return null;
        }
        if (segment == adopted) {
            uses = 0;
            return windows;
        }
        uses = segment == candidate ? uses + 1 : 1;
        candidate = segment;
        if (uses < USES_BEFORE_ADOPTION) {
            return null;
        }
        windows = new Windows(segment.asByteBuffer());
        adopted = segment;
        return windows;
    }
}
