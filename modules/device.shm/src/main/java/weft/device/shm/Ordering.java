package weft.device.shm;

import weft.device.Post;

/** Keeps direct access to the peer's memory from overtaking entries that are still in the ring. Not thread-safe. */
final class Ordering {
    private final RingWriter ring;

    /** The end of the last entry that may fail, or touch memory that we cannot name. */
    private long barrier;

    // The end of the last write that carries its bytes, and a range that holds the targets of all such writes.
    private long carried;
    private long low;
    private long high;

    Ordering(RingWriter ring) {
        this.ring = ring;
    }

    void onBarrier() {
        barrier = ring.position();
    }

    void onCarriedWrite(long address, int length) {
        if (length > 0) {
            boolean alone = ring.consumed() >= carried;
            low = alone ? address : Math.min(low, address);
            high = alone ? address + length : Math.max(high, address + length);
            carried = ring.position();
        }
    }

    /** A write with immediate data may pass writes to other bytes, since its completion still queues behind them. */
    boolean allowsDirect(Work work) {
        boolean passes = work.has(Post.IMMEDIATE) && (work.address >= high || work.address + work.length <= low);
        return ring.hasConsumed(passes ? barrier : Math.max(barrier, carried));
    }
}
