package weft.sockets.io;

import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Turns a program's arrays and buffers into segments, without allocating while it keeps to one. Not thread-safe. */
public final class SegmentView {
    private record Entry(Object source, MemorySegment whole) {}

    /** Weak, so that an idle connection does not keep the last buffer that it was given. */
    private WeakReference<@Nullable Entry> last = new WeakReference<>(null);

    /** The whole array. */
    public MemorySegment of(byte[] array) {
        MemorySegment known = recall(array);
        return known != null ? known : remember(array, MemorySegment.ofArray(array));
    }

    /** The whole buffer, so that its position is an offset in the segment. */
    public MemorySegment of(ByteBuffer buffer) {
        if (buffer.hasArray() && buffer.arrayOffset() == 0) {
            return of(buffer.array());
        }
        MemorySegment known = recall(buffer);
        return known != null
                ? known
                : remember(buffer, MemorySegment.ofBuffer(buffer.duplicate().clear()));
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable MemorySegment recall(Object source) {
        Entry entry = last.get();
        return entry != null && entry.source() == source ? entry.whole() : null;
    }

    private MemorySegment remember(Object source, MemorySegment whole) {
        last = new WeakReference<>(new Entry(source, whole));
        return whole;
    }
}
