package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/**
 * The one reader of a {@link Lane}. It never writes to a slot. The peer can change an entry at any time, so callers
 * read each field once. Not thread-safe.
 */
final class RingReader {
    /** A writer that is out of slots hears from us at least this often. */
    private static final int SLOTS_PER_NOTICE = Lane.SLOTS / 2;

    private final MemorySegment memory;
    private final long lane;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;
    private long noticeDue = SLOTS_PER_NOTICE;

    RingReader(MemorySegment memory, long lane, long counters, long salt) {
        this.memory = memory;
        this.lane = lane;
        this.counters = counters;
        this.salt = salt;
    }

    static int control(long shape) {
        return (int) shape & ((1 << Entry.CONTROL_BITS) - 1);
    }

    static int piece(long shape) {
        return (int) shape >>> Entry.CONTROL_BITS;
    }

    static int length(long shape) {
        return (int) (shape >>> 32);
    }

    boolean hasEntry() {
        return (long) Words.LONG.getAcquire(memory, lane + Lane.slotOffset(position) + Entry.STAMP) == salt + position;
    }

    /** A word of the current entry. */
    long word(int offset) {
        return memory.get(JAVA_LONG, lane + Lane.slotOffset(position) + offset);
    }

    MemorySegment memory() {
        return memory;
    }

    /** Where in {@link #memory} the current payload is. The length must be at most {@link Entry#LONGEST_PIECE}. */
    long payload(int piece) {
        return piece <= Entry.CARRIED
                ? lane + Lane.slotOffset(position) + Entry.HEADER
                : lane + Lane.bulkOffset(Lane.bulkStart(bulkPosition, piece));
    }

    /** Moves past the current entry. Bulk space is given back at once, so that both ends can copy together. */
    void consume(int control, int piece) {
        position += Entry.slots(piece);
        if (piece > Entry.CARRIED) {
            bulkPosition = Lane.bulkEnd(bulkPosition, piece);
            Words.LONG.setRelease(memory, counters + 8, bulkPosition);
            noticeDue = 0;
        } else if ((control & Entry.CONFIRM) != 0) {
            noticeDue = 0;
        }
    }

    /** Shows the writer how far we have come, and returns whether it may be waiting for that. */
    boolean report() {
        Words.LONG.setRelease(memory, counters, position);
        if (position < noticeDue) {
            return false;
        }
        noticeDue = position + SLOTS_PER_NOTICE;
        return true;
    }
}
