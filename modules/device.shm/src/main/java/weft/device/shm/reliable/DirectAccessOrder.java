package weft.device.shm.reliable;

import weft.device.Post;
import weft.device.shm.queue.ShmWorkRequest;

/** Keeps direct access to the peer's memory from overtaking entries that are still in the ring. Not thread-safe. */
final class DirectAccessOrder {
    /** The end of the last entry that may fail, or whose target in the peer's memory we do not know. */
    private long barrier;

    // The end of the last write that went through the ring, and a range that covers the targets of all such writes.
    private long carried;
    private long low;
    private long high;

    void onBarrier(long end) {
        barrier = end;
    }

    void onCarriedWrite(long address, int length, long end, long consumed) {
        boolean alone = consumed >= carried;
        low = alone ? address : Math.min(low, address);
        high = alone ? address + length : Math.max(high, address + length);
        carried = end;
    }

    /**
     * Returns the position that the peer must have consumed before a direct access. A write with immediate data may
     * pass writes to other bytes, since its completion still queues behind them.
     */
    long mustFollow(ShmWorkRequest work) {
        boolean passes = work.has(Post.IMMEDIATE) && (work.address >= high || work.address + work.length <= low);
        return passes ? barrier : last();
    }

    /** The end of the last entry that any direct access may have to follow. */
    long last() {
        return Math.max(barrier, carried);
    }
}
