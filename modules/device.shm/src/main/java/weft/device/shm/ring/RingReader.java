package weft.device.shm.ring;

/**
 * The only reader of a ring. It never writes to a slot. The peer can change an entry at any time, so callers read each
 * field once. Not thread-safe.
 */
public final class RingReader {
    /** The reader publishes its position at least this often, for a writer that is out of slots. */
    private static final int SLOTS_PER_NOTICE = RingLayout.SLOTS / 2;

    private final long base;
    private final long counters;
    private final long salt;
    private long position;
    private long bulkPosition;
    private long published;
    private long noticeDue = SLOTS_PER_NOTICE;

    @SuppressWarnings("unused") // The compiler drops a load whose value goes nowhere, even an acquiring one.
    private long watched;

    public RingReader(RingLayout layout) {
        base = layout.address();
        counters = layout.counters();
        salt = layout.salt();
    }

    public boolean hasEntry() {
        return RingMemory.acquireLong(entry() + RingEntry.STAMP) == salt + position;
    }

    /**
     * As {@link #hasEntry}, for a reader that spins. Loading the slot's second cache line too lets the two misses
     * overlap. While the ring is empty, this also publishes the read position.
     */
    public boolean watchForEntry() {
        if (hasEntry()) {
            return true;
        }
        publishPosition();
        watched = RingMemory.acquireLong(entry() + RingEntry.SLOT / 2);
        return false;
    }

    /** The address of the current entry. */
    public long entry() {
        return base + RingLayout.slotOffset(position);
    }

    /** A word of the current entry. */
    public long word(int offset) {
        return RingMemory.getLong(entry(), offset);
    }

    /** The address of the current payload. The length must be at most {@link RingEntry#LONGEST_PIECE}. */
    public long payload(int piece) {
        return piece <= RingEntry.CARRIED
                ? entry() + RingEntry.HEADER
                : base + RingLayout.bulkOffset(RingLayout.bulkStart(bulkPosition, piece));
    }

    /** Moves past the current entry. Bulk space is given back at once, so that both ends can copy together. */
    public void consume(int control, int piece) {
        position += RingEntry.slots(piece);
        if (piece > RingEntry.CARRIED) {
            bulkPosition = RingLayout.bulkEnd(bulkPosition, piece);
            RingMemory.releaseLong(counters + 8, bulkPosition);
            noticeDue = 0;
        } else if ((control & RingEntry.CONFIRM) != 0) {
            noticeDue = 0;
        }
    }

    /**
     * Publishes the read position if the writer may be waiting for it, and returns whether it did. Otherwise the store
     * is put off: the writer's load has made it a cache miss, which would delay a reply.
     */
    public boolean publishIfDue() {
        if (position < noticeDue) {
            return false;
        }
        publishPosition();
        noticeDue = position + SLOTS_PER_NOTICE;
        return true;
    }

    /** Publishes the read position. */
    public void publishPosition() {
        if (published != position) {
            published = position;
            RingMemory.releaseLong(counters, position);
        }
    }
}
