package weft.device.shm;

import java.lang.foreign.MemorySegment;
import weft.device.BufferAccess;

/** The only writer of a ring. Not thread-safe. */
class RingWriter {
    private final long lane;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;

    // The reader's positions as last loaded. Reloading them costs a cache miss.
    private long consumed;
    private long bulkConsumed;

    RingWriter(Lane layout) {
        lane = layout.address();
        counters = layout.counters();
        salt = layout.salt();
    }

    /** The end of the last entry. */
    long position() {
        return position;
    }

    /** The reader's position as last loaded. */
    long consumed() {
        return consumed;
    }

    boolean hasConsumed(long end) {
        return consumed >= end || look() >= end;
    }

    /**
     * Reloads the reader's positions. Whatever the peer wrote, they only move forwards, and never pass the writer's.
     */
    long look() {
        consumed = Math.clamp(Mapped.acquireLong(counters), consumed, position);
        bulkConsumed = Math.clamp(Mapped.acquireLong(counters + 8), bulkConsumed, bulkPosition);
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
        if (piece > 0) {
            Transfers.fromBuffer(source, offset, Mapped.ALL, lane + to, piece);
        }
    }

    /** Whether the longest entry that carries its payload fits, judged without reloading the reader's position. */
    boolean hasSlots() {
        return position - consumed <= Lane.SLOTS - Entry.slots(Entry.CARRIED);
    }

    /**
     * {@link #put} and {@link #publish} for a whole operation that travels in slots. The payload is stored first, so
     * that both cache lines are requested together. Otherwise the spinning reader would take the first line back while
     * we waited for the second.
     */
    void carry(int control, MemorySegment source, long offset, int length, long address, int key, int immediate) {
        long start = position;
        long entry = lane + Lane.slotOffset(start);
        if (length > 0) {
            BufferAccess.fromBuffer(source, offset, Mapped.ALL, Mapped.at(entry, Entry.HEADER), length);
        }
        stamp(entry, start, Entry.shape(control, length, length), address, key, immediate);
        position = start + Entry.slotsToCarry(length);
    }

    private void stamp(long entry, long start, long shape, long address, int key, int immediate) {
        Mapped.setLong(entry, Entry.SHAPE, shape);
        Mapped.setLong(entry, Entry.KEY, (long) immediate << 32 | Integer.toUnsignedLong(key));
        Mapped.setLong(entry, Entry.ADDRESS, address);
        Mapped.releaseLong(entry + Entry.STAMP, salt + start);
    }

    /** As {@link #put}, for a payload of one or two words. */
    void putWords(long first, long second) {
        long payload = lane + Lane.slotOffset(position) + Entry.HEADER;
        Mapped.setLong(payload, 0, first);
        Mapped.setLong(payload, 8, second);
    }

    void publish(int control, int piece, int length, long address, int key, int immediate) {
        stamp(lane + Lane.slotOffset(position), position, Entry.shape(control, piece, length), address, key, immediate);
        position += Entry.slots(piece);
        if (piece > Entry.CARRIED) {
            bulkPosition = Lane.bulkEnd(bulkPosition, piece);
        }
    }
}
