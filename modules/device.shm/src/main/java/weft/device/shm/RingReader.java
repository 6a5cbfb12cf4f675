package weft.device.shm;

/**
 * The only reader of a ring. It never writes to a slot. The peer can change an entry at any time, so callers read each
 * field once. Not thread-safe.
 */
final class RingReader {
    /** The reader publishes its position at least this often, for a writer that is out of slots. */
    private static final int SLOTS_PER_NOTICE = Lane.SLOTS / 2;

    private final long lane;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;
    private long reported;
    private long noticeDue = SLOTS_PER_NOTICE;

    @SuppressWarnings("unused") // The compiler drops a load whose value goes nowhere, even an acquiring one.
    private long watched;

    RingReader(Lane layout) {
        lane = layout.address();
        counters = layout.counters();
        salt = layout.salt();
    }

    boolean hasEntry() {
        return Mapped.acquireLong(entry() + Entry.STAMP) == salt + position;
    }

    /**
     * As {@link #hasEntry}, for a reader that spins. Loading the slot's second cache line too lets the two misses
     * overlap. While the ring is empty, this also publishes the read position.
     */
    boolean watchForEntry() {
        if (hasEntry()) {
            return true;
        }
        show();
        watched = Mapped.acquireLong(entry() + Entry.SLOT / 2);
        return false;
    }

    /** The address of the current entry. */
    long entry() {
        return lane + Lane.slotOffset(position);
    }

    /** A word of the current entry. */
    long word(int offset) {
        return Mapped.getLong(entry(), offset);
    }

    /** The address of the current payload. The length must be at most {@link Entry#LONGEST_PIECE}. */
    long payload(int piece) {
        return piece <= Entry.CARRIED
                ? entry() + Entry.HEADER
                : lane + Lane.bulkOffset(Lane.bulkStart(bulkPosition, piece));
    }

    /** Moves past the current entry. Bulk space is given back at once, so that both ends can copy together. */
    void consume(int control, int piece) {
        position += Entry.slots(piece);
        if (piece > Entry.CARRIED) {
            bulkPosition = Lane.bulkEnd(bulkPosition, piece);
            Mapped.releaseLong(counters + 8, bulkPosition);
            noticeDue = 0;
        } else if ((control & Entry.CONFIRM) != 0) {
            noticeDue = 0;
        }
    }

    /** Moves past an entry that carried its payload and asked for no confirmation. */
    void consumeCarried(int length) {
        position += Entry.slotsToCarry(length);
    }

    /**
     * Publishes the read position if the writer may be waiting for it, and returns whether it did. Otherwise the store
     * is put off: the writer's load has made it a cache miss, which would delay a reply.
     */
    boolean report() {
        if (position < noticeDue) {
            return false;
        }
        show();
        noticeDue = position + SLOTS_PER_NOTICE;
        return true;
    }

    /** Publishes the read position. */
    void show() {
        if (reported != position) {
            reported = position;
            Mapped.releaseLong(counters, position);
        }
    }
}
