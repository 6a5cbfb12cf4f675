package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** A reusable list of buffers. A call reads the list while it runs, and does not keep it. Not thread-safe. */
public final class Buffers {
    private final MemorySegment[] segments;
    private final long[] offsets;
    private final int[] lengths;
    private int size;

    private Buffers(int capacity) {
        segments = new MemorySegment[capacity];
        offsets = new long[capacity];
        lengths = new int[capacity];
    }

    /** Creates an empty list with room for {@code capacity} buffers. */
    public static Buffers withCapacity(int capacity) {
        return new Buffers(capacity);
    }

    /**
     * Appends a buffer.
     *
     * @throws IndexOutOfBoundsException if the list is full, or the range is not inside the segment
     */
    public Buffers add(MemorySegment segment, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, segment.byteSize());
        segments[size] = segment;
        offsets[size] = offset;
        lengths[size++] = length;
        return this;
    }

    /** Empties the list. */
    public Buffers clear() {
        size = 0;
        return this;
    }

    /** How many buffers it holds. */
    public int size() {
        return size;
    }

    /** One buffer's segment. */
    public MemorySegment segment(int index) {
        return segments[Objects.checkIndex(index, size)];
    }

    /** One buffer's offset. */
    public long offset(int index) {
        return offsets[Objects.checkIndex(index, size)];
    }

    /** One buffer's length. */
    public int length(int index) {
        return lengths[Objects.checkIndex(index, size)];
    }
}
