package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** The one writer of a {@link Lane}. Not thread-safe. */
final class RingWriter {
    private final MemorySegment memory;
    private final long lane;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;

    // The reader's counters as last seen. Looking again costs a cache miss.
    private long consumed;
    private long bulkConsumed;

    RingWriter(MemorySegment memory, long lane, long counters, long salt) {
        this.memory = memory;
        this.lane = lane;
        this.counters = counters;
        this.salt = salt;
    }

    /** The end of the last entry. */
    long position() {
        return position;
    }

    /** How far the reader had come at the last look. */
    long consumed() {
        return consumed;
    }

    boolean hasConsumed(long end) {
        return consumed >= end || look() >= end;
    }

    /** Reloads the reader's counters, which can only move forwards and only up to ours, whatever it writes. */
    long look() {
        consumed = Math.clamp((long) Words.LONG.getAcquire(memory, counters), consumed, position);
        bulkConsumed = Math.clamp((long) Words.LONG.getAcquire(memory, counters + 8), bulkConsumed, bulkPosition);
        return consumed;
    }

    boolean hasRoom(int piece) {
        if (fits(piece)) {
            return true;
        }
        look();
        return fits(piece);
    }

    private boolean fits(int piece) {
        return position + Entry.slots(piece) - consumed <= Lane.SLOTS
                && (piece <= Entry.CARRIED || Lane.bulkEnd(bulkPosition, piece) - bulkConsumed <= Lane.BULK_BYTES);
    }

    /** Fills in the next entry's payload. Needs room, and has no effect until {@link #publish}. */
    void put(MemorySegment source, long offset, int piece) {
        long to = piece <= Entry.CARRIED
                ? Lane.slotOffset(position) + Entry.HEADER
                : Lane.bulkOffset(Lane.bulkStart(bulkPosition, piece));
        MemorySegment.copy(source, offset, memory, lane + to, piece);
    }

    /** As {@link #put}, for a payload of one or two words. */
    void putWords(long first, long second) {
        long payload = lane + Lane.slotOffset(position) + Entry.HEADER;
        memory.set(JAVA_LONG, payload, first);
        memory.set(JAVA_LONG, payload + 8, second);
    }

    void publish(int control, int piece, int length, long address, int key, int immediate) {
        long entry = lane + Lane.slotOffset(position);
        memory.set(JAVA_LONG, entry + Entry.SHAPE, (long) length << 32 | (long) piece << Entry.CONTROL_BITS | control);
        memory.set(JAVA_LONG, entry + Entry.KEY, (long) immediate << 32 | Integer.toUnsignedLong(key));
        memory.set(JAVA_LONG, entry + Entry.ADDRESS, address);
        Words.LONG.setRelease(memory, entry + Entry.STAMP, salt + position);
        position += Entry.slots(piece);
        if (piece > Entry.CARRIED) {
            bulkPosition = Lane.bulkEnd(bulkPosition, piece);
        }
    }
}
