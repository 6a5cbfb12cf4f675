package weft.base.collections;

import java.util.Arrays;

/** A first-in, first-out queue of numbers, which grows to the most that it has held. */
public final class LongFifo {
    private long[] ring;
    private int head;
    private int tail;

    /** Creates a queue that holds {@code capacity} numbers before it first grows. */
    public LongFifo(int capacity) {
        ring = new long[Integer.highestOneBit(2 * Math.max(capacity, 1) - 1)];
    }

    public int size() {
        return tail - head;
    }

    public boolean isEmpty() {
        return head == tail;
    }

    public void add(long value) {
        if (size() == ring.length) {
            grow();
        }
        ring[tail++ & (ring.length - 1)] = value;
    }

    /** Returns the oldest number of a queue that is not empty. */
    public long peek() {
        assert !isEmpty();
        return ring[head & (ring.length - 1)];
    }

    /** Removes and returns the oldest number of a queue that is not empty. */
    public long remove() {
        assert !isEmpty();
        return ring[head++ & (ring.length - 1)];
    }

    /** Removes the oldest numbers. */
    public void skip(int count) {
        assert count >= 0 && count <= size();
        head += count;
    }

    /** Doubles the ring by repeating it, so that every position finds the same number under the wider mask. */
    private void grow() {
        int length = ring.length;
        ring = Arrays.copyOf(ring, 2 * length);
        System.arraycopy(ring, 0, ring, length, length);
    }
}
