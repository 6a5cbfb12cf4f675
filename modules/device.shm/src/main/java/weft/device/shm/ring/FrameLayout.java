package weft.device.shm.ring;

import weft.device.FrameRing;

/**
 * The layout of one direction of packed frames. A frame is an 8-byte header and a payload padded to 8 bytes, and never
 * wraps. The word after the last frame is always 0, so that old payload is never taken for a header. Positions count
 * bytes since the beginning, skipped ones included.
 *
 * @param address the address of the ring
 * @param consumed the address at which the reader publishes its position
 * @param written the address at which the writer of a flood shows its position now and then, as a hint
 */
public record FrameLayout(long address, long consumed, long written) {
    public static final int BYTES = 1 << 20;
    public static final int HEADER = Long.BYTES;

    // A header's low half is a kind and, above it, a length. Its high half is a frame's tag or a jump's target.
    public static final int FRAME = 1;
    public static final int JUMP = 2;
    static final int KIND_BITS = 2;

    static final int LINE = 64;
    static final int SMALL_FRAME = 2048;
    static final int LARGEST_FRAME = HEADER + FrameRing.LONGEST;

    public static long header(int kind, int length, int tag) {
        return (long) tag << Integer.SIZE | (length << KIND_BITS | kind);
    }

    /** Returns a frame's length, or a negative number for any other header. */
    static int length(long header) {
        int length = (int) header >>> KIND_BITS;
        return kind(header) == FRAME && length <= FrameRing.LONGEST ? length : -1;
    }

    static int kind(long header) {
        return (int) header & ((1 << KIND_BITS) - 1);
    }

    static int tag(long header) {
        return (int) (header >>> Integer.SIZE);
    }

    /** The bytes that a frame takes in the ring. */
    static int size(int length) {
        return (HEADER + length + Long.BYTES - 1) & -Long.BYTES;
    }

    static int offset(long position) {
        return (int) position & (BYTES - Long.BYTES);
    }

    /** The first position from this one on that has the target offset. Any target gives an aligned position. */
    static long jump(long position, int target) {
        return position + offset(target - position);
    }
}
