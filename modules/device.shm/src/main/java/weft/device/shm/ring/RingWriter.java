package weft.device.shm.ring;

import java.lang.foreign.MemorySegment;

/** The only writer of a ring. Not thread-safe. */
public class RingWriter {
    private final long base;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;

    // The reader's positions as last loaded. Reloading them costs a cache miss.
    private long consumed;
    private long bulkConsumed;

    public RingWriter(RingLayout layout) {
        base = layout.address();
        counters = layout.counters();
        salt = layout.salt();
    }

    /** The end of the last entry. */
    public long position() {
        return position;
    }

    /** The reader's position as last loaded. */
    public long consumed() {
        return consumed;
    }

    public boolean hasConsumed(long end) {
        return consumed >= end || reload() >= end;
    }

    /**
     * Reloads the reader's positions. Whatever the peer wrote, they only move forwards, and never pass the writer's.
     */
    public long reload() {
        consumed = Math.clamp(RingMemory.acquireLong(counters), consumed, position);
        bulkConsumed = Math.clamp(RingMemory.acquireLong(counters + 8), bulkConsumed, bulkPosition);
        return consumed;
    }

    public boolean hasRoom(int piece) {
        if (fits(piece)) {
            return true;
        }
        reload();
        return fits(piece);
    }

    private boolean fits(int piece) {
        return position + RingEntry.slots(piece) - consumed <= RingLayout.SLOTS
                && (piece <= RingEntry.CARRIED
                        || RingLayout.bulkEnd(bulkPosition, piece) - bulkConsumed <= RingLayout.BULK_BYTES);
    }

    /** Fills in the next entry's payload. Needs room, and has no effect until {@link #publish}. */
    public void put(MemorySegment source, long offset, int piece) {
        long to = piece <= RingEntry.CARRIED
                ? RingLayout.slotOffset(position) + RingEntry.HEADER
                : RingLayout.bulkOffset(RingLayout.bulkStart(bulkPosition, piece));
        if (piece > 0) {
            ShmCopies.fromBuffer(source, offset, RingMemory.ALL, base + to, piece);
        }
    }

    private void stamp(long entry, long start, long shape, long address, int key, int immediate) {
        RingMemory.setLong(entry, RingEntry.SHAPE, shape);
        RingMemory.setLong(entry, RingEntry.KEY, (long) immediate << 32 | Integer.toUnsignedLong(key));
        RingMemory.setLong(entry, RingEntry.ADDRESS, address);
        RingMemory.releaseLong(entry + RingEntry.STAMP, salt + start);
    }

    /** As {@link #put}, for a payload of one or two words. */
    public void putWords(long first, long second) {
        long payload = base + RingLayout.slotOffset(position) + RingEntry.HEADER;
        RingMemory.setLong(payload, 0, first);
        RingMemory.setLong(payload, 8, second);
    }

    public void publish(int control, int piece, int length, long address, int key, int immediate) {
        stamp(
                base + RingLayout.slotOffset(position),
                position,
                RingEntry.shape(control, piece, length),
                address,
                key,
                immediate);
        position += RingEntry.slots(piece);
        if (piece > RingEntry.CARRIED) {
            bulkPosition = RingLayout.bulkEnd(bulkPosition, piece);
        }
    }
}
