package weft.device.shm.ring;

import static weft.device.shm.ring.FrameLayout.BYTES;
import static weft.device.shm.ring.FrameLayout.HEADER;

import java.lang.foreign.MemorySegment;
import weft.linux.Copies;
import weft.linux.SharedMemory;

/**
 * The only writer of a frame ring. Not thread-safe.
 *
 * <p>Whenever the writer finds that the reader has caught up, it jumps back to the start of the ring, so a connection
 * touches only as many pages as it has had unread. Until the reader has followed that jump, the writer steps over the
 * jump's header and uses the rest of the ring, so the capacity never depends on the reader.
 */
public final class FrameRingWriter {
    /** The writer looks at the reader's position after this many bytes, because each look costs a cache miss. */
    private static final int STRIDE = 32 * 1024;

    private static final int FIRST_STRIDE = 4096 - HEADER;
    private static final long NO_JUMP = -1;

    private final long base;
    private final long counter;
    private final long hint;

    private long position;
    /** A frame that ends at or before this position needs no check. */
    private long limit = FIRST_STRIDE;
    /** The reader's position as last loaded. */
    private long consumed;
    /** The position of an early jump that the reader may still have to follow. */
    private long earlyJump = NO_JUMP;

    public FrameRingWriter(FrameLayout layout) {
        base = layout.address();
        counter = layout.consumed();
        hint = layout.written();
    }

    public long position() {
        return position;
    }

    /** Whether the next frame has room that was found earlier. If not, {@link #findRoom} decides. */
    public boolean fits(int length) {
        return position + FrameLayout.size(length) <= limit;
    }

    /** Reloads the reader's position, jumps if need be, and returns whether the next frame has room. */
    public boolean findRoom(int length) {
        int needed = FrameLayout.size(length) + HEADER;
        reload();
        if (earlyJump != NO_JUMP && position + needed > earlyJump + BYTES && position < earlyJump + BYTES) {
            jumpTo(earlyJump + BYTES + HEADER);
        }
        boolean flooding = consumed != position && length <= FrameLayout.SMALL_FRAME;
        int offset = FrameLayout.offset(position);
        long lapEnd = position - offset + BYTES;
        if (consumed == position && offset >= Math.max(STRIDE / 2, needed) && offset <= BYTES / 2) {
            earlyJump = position;
            jumpTo(lapEnd);
        } else if (offset + needed > BYTES) {
            if (lapEnd + HEADER > consumed + BYTES) {
                return false;
            }
            jumpTo(lapEnd);
        }
        if (length > STRIDE / 2) {
            alignPayload(needed);
        }
        limit = Math.min(freeEnd() - HEADER, position + Math.max(STRIDE, needed));
        if (flooding) {
            RingMemory.releaseLong(hint, position);
            takeLinesAhead();
        }
        return fits(length);
    }

    /** A long copy is faster to and from the start of a cache line. */
    private void alignPayload(int needed) {
        long aligned = (position & -FrameLayout.LINE) + FrameLayout.LINE - HEADER;
        if (aligned != position && aligned + needed <= freeEnd()) {
            jumpTo(aligned);
        }
    }

    /**
     * Small stores take the reader's cache lines one after another, which between distant cores sets the rate. The C library
     * takes many at once.
     */
    private void takeLinesAhead() {
        int start = (FrameLayout.offset(position) + 2 * FrameLayout.LINE) & -FrameLayout.LINE;
        long length = FrameLayout.offset(position) + limit - position - start;
        if (length > 0) {
            Copies.zero(base + start, (int) length);
        }
    }

    /** The end of the free bytes that follow the position without a jump. */
    private long freeEnd() {
        long lapEnd = position - FrameLayout.offset(position) + BYTES;
        boolean pastEarlyJump = earlyJump != NO_JUMP && position > earlyJump + BYTES;
        return pastEarlyJump ? lapEnd : Math.min(lapEnd, consumed + BYTES);
    }

    private void jumpTo(long target) {
        int offset = FrameLayout.offset(target);
        RingMemory.setLong(base, offset, 0);
        RingMemory.releaseLong(base + FrameLayout.offset(position), FrameLayout.header(FrameLayout.JUMP, 0, offset));
        position = target;
        limit = target;
    }

    /** Whether the longest frame fits even after the jumps that may come before it. */
    public boolean hasRoom() {
        if (isRoomy()) {
            return true;
        }
        reload();
        return isRoomy();
    }

    private boolean isRoomy() {
        long oldest = earlyJump == NO_JUMP ? consumed : FrameLayout.jump(earlyJump, 0);
        return position + 3L * FrameLayout.LARGEST_FRAME <= oldest + BYTES;
    }

    /** Reloads the reader's position. Whatever the peer wrote, it only moves forwards, and never passes the writer's. */
    public long reload() {
        consumed = Math.clamp(RingMemory.acquireLong(counter), consumed, position);
        if (consumed > earlyJump) {
            earlyJump = NO_JUMP;
        }
        return consumed;
    }

    /** The reader's position as last loaded. */
    public long consumed() {
        return consumed;
    }

    /** The offset in the ring of the next frame's payload. */
    public int payloadOffset() {
        return FrameLayout.offset(position) + HEADER;
    }

    public void put(int at, MemorySegment source, long offset, int length) {
        RingMemory.copyIn(source, offset, RingMemory.at(base, payloadOffset() + at), length);
    }

    public void publish(int length, int tag) {
        publishAt(base + FrameLayout.offset(position), length, tag);
    }

    /** Fills and publishes a frame that has room. */
    public void write(MemorySegment source, long offset, int length, int tag) {
        long frame = base + FrameLayout.offset(position);
        RingMemory.copyIn(source, offset, RingMemory.at(frame, HEADER), length);
        publishAt(frame, length, tag);
    }

    private void publishAt(long frame, int length, int tag) {
        int size = FrameLayout.size(length);
        RingMemory.setLong(frame + size, 0, 0);
        position += size;
        RingMemory.releaseLong(frame, FrameLayout.header(FrameLayout.FRAME, length, tag));
    }

    /** Gives the pages back to the kernel if the reader has caught up. The reader then polls a 0, as it did before. */
    public boolean trim() {
        if (reload() != position) {
            return false;
        }
        SharedMemory.discard(base, BYTES);
        limit = Math.min(limit, position + FIRST_STRIDE);
        return true;
    }
}
