package weft.provider.o2ib;

/** A bounded queue of numbers, first in and first out. */
final class IntQueue {
    private final int[] ring;
    private int head;
    private int tail;

    IntQueue(int capacity) {
        ring = new int[Integer.highestOneBit(2 * capacity - 1)];
    }

    boolean isEmpty() {
        return head == tail;
    }

    void add(int value) {
        assert tail - head < ring.length : "overflow";
        ring[tail++ & (ring.length - 1)] = value;
    }

    int peek() {
        return ring[head & (ring.length - 1)];
    }

    int remove() {
        return ring[head++ & (ring.length - 1)];
    }
}
