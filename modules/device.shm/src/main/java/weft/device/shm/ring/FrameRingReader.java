package weft.device.shm.ring;

import static weft.device.shm.ring.FrameLayout.BYTES;
import static weft.device.shm.ring.FrameLayout.HEADER;

import java.lang.foreign.MemorySegment;
import weft.device.FrameRing;

/**
 * The only reader of a frame ring. It never writes to the ring, and loads each header once, because the peer can change
 * it at any time. Not thread-safe.
 */
public final class FrameRingReader {
    private static final int AHEAD = 4096;
    private static final int NOTICE_EVERY = BYTES / 8;

    /** An honest writer never leaves more jumps in a row. */
    private static final int MOST_JUMPS = 8;

    private final long base;
    private final long counter;
    private final long hint;

    private long position;
    private long published;
    private long loadAheadAt;
    private long noticeDue = NOTICE_EVERY;
    private int length = FrameRing.NONE;
    private int tag;
    private boolean corrupt;
    private long smallFrames;
    private long emptyAt;

    // The payload bytes before the position, and before the frame at which the last count stopped.
    private long bytesConsumed;
    private long bytesCounted;
    private long countedTo;

    @SuppressWarnings("unused") // The compiler drops a load whose value goes nowhere, even an acquiring one.
    private long watched;

    public FrameRingReader(FrameLayout layout) {
        base = layout.address();
        counter = layout.consumed();
        hint = layout.written();
    }

    /** Whether the writer has stored anything at the position. */
    public boolean hasHeader() {
        return headerAt(position) != 0;
    }

    /** As {@link #hasHeader}, for a reader that spins. An empty ring's position is published. */
    public boolean watchForHeader() {
        if (hasHeader()) {
            return true;
        }
        publish();
        return false;
    }

    /** Returns the length of the frame at the position, or {@link FrameRing#NONE}. */
    public int next() {
        if (length == FrameRing.NONE) {
            long header = headerAt(position);
            if (header == 0) {
                emptyAt = position;
                watched = headerAt(position + FrameLayout.LINE); // A frame's two cache misses then overlap.
            } else if (!accept(header)) {
                followJumps(header);
            }
        }
        return length;
    }

    private boolean accept(long header) {
        int found = lengthAt(position, header);
        length = found;
        tag = FrameLayout.tag(header);
        return found >= 0;
    }

    private void followJumps(long first) {
        long header = first;
        for (int jumps = 0; jumps < MOST_JUMPS && FrameLayout.kind(header) == FrameLayout.JUMP; jumps++) {
            position = FrameLayout.jump(position, FrameLayout.tag(header));
            header = headerAt(position);
            if (header == 0 || accept(header)) {
                return;
            }
        }
        corrupt = true;
    }

    /** Returns a frame's length, or {@link FrameRing#NONE} if this is no frame or does not lie inside the ring. */
    private static int lengthAt(long position, long header) {
        int length = FrameLayout.length(header);
        return FrameLayout.offset(position) + HEADER + length <= BYTES ? length : FrameRing.NONE;
    }

    private long headerAt(long at) {
        return RingMemory.acquireLong(base + FrameLayout.offset(at));
    }

    /** Whether {@link #next} has met a header that no honest writer stores. */
    public boolean isCorrupt() {
        return corrupt;
    }

    /** Whether {@link #next} has found nothing at the present position. */
    public boolean hasCaughtUp() {
        return emptyAt == position;
    }

    public long smallFrames() {
        return smallFrames;
    }

    public int tag() {
        return tag;
    }

    /** The offset in the ring of the current frame's payload. */
    public int payloadOffset() {
        return FrameLayout.offset(position) + HEADER;
    }

    public void get(int from, MemorySegment target, long offset, int count) {
        RingMemory.copyOut(RingMemory.at(base, payloadOffset() + from), target, offset, count);
    }

    /**
     * Moves past the current frame. Returns whether that gave enough room back for a waiting writer to be woken. Otherwise
     * the position is published when the ring is next found empty, because the store may miss the cache.
     */
    public boolean consume() {
        int consumed = length;
        position += FrameLayout.size(consumed);
        bytesConsumed += consumed;
        length = FrameRing.NONE;
        boolean small = consumed <= FrameLayout.SMALL_FRAME;
        smallFrames += small ? 1 : 0;
        if (position >= loadAheadAt && small) {
            loadAhead();
        }
        // A reader that catches up with a large frame says so at once, so that the writer reuses its pages.
        if (position < noticeDue && (small || hasHeader())) {
            return false;
        }
        noticeDue = position + NOTICE_EVERY;
        publish();
        return true;
    }

    /**
     * Each header's address comes from the one before, so the frames' cache misses would come one after another. These loads
     * overlap them. They stay behind the writer, which would otherwise lose the lines that it is about to fill.
     */
    private void loadAhead() {
        loadAheadAt = position + AHEAD;
        if (RingMemory.acquireLong(hint) - position < AHEAD) {
            return;
        }
        long sum = 0;
        int end = Math.min(FrameLayout.offset(position) + AHEAD, BYTES);
        for (int at = FrameLayout.offset(position); at < end; at += FrameLayout.LINE) {
            sum += RingMemory.getLong(base, at);
        }
        watched = sum;
    }

    /** Publishes the position. */
    public void publish() {
        if (published != position) {
            published = position;
            RingMemory.releaseLong(counter, position);
        }
    }

    /** The total length of the unread frames. Each frame is counted once, so that frequent calls stay cheap. */
    public int unread() {
        if (next() == FrameRing.NONE) {
            return 0;
        }
        if (countedTo <= position) {
            countedTo = position + FrameLayout.size(length);
            bytesCounted = bytesConsumed + length;
        }
        for (long end = position + 2L * BYTES; countedTo < end; ) {
            long header = headerAt(countedTo);
            long after = after(countedTo, header);
            if (after == countedTo) {
                break;
            }
            bytesCounted += Math.max(0, lengthAt(countedTo, header));
            countedTo = after;
        }
        return Math.clamp(bytesCounted - bytesConsumed, length, BYTES);
    }

    /** See {@link FrameRing#peek}. */
    public int peek(int from, MemorySegment target, long offset, int room) {
        if (next() == FrameRing.NONE) {
            return 0;
        }
        int done = Math.min(length - from, room);
        get(from, target, offset, done);
        for (long at = position + FrameLayout.size(length); done < room && at < position + 2L * BYTES; ) {
            long header = headerAt(at);
            int count = Math.min(lengthAt(at, header), room - done);
            if (count > 0) {
                long payload = RingMemory.at(base, FrameLayout.offset(at) + HEADER);
                ShmCopies.toBuffer(RingMemory.ALL, payload, target, offset + done, count);
                done += count;
            }
            long after = after(at, header);
            at = after == at ? Long.MAX_VALUE : after;
        }
        return done;
    }

    /** The position after a frame or a jump, or the same position for any other header. */
    private static long after(long at, long header) {
        if (FrameLayout.kind(header) == FrameLayout.JUMP) {
            return FrameLayout.jump(at, FrameLayout.tag(header));
        }
        int length = lengthAt(at, header);
        return length < 0 ? at : at + FrameLayout.size(length);
    }
}
