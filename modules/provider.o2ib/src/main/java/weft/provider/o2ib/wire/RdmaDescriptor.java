package weft.provider.o2ib.wire;

import java.util.Arrays;

/** The sink of a rendezvous: memory fragments under one remote key, filled in order. Instances are reused. */
public final class RdmaDescriptor {
    private int key;
    private int count;
    private long[] addresses = new long[1];
    private int[] lengths = new int[1];

    public RdmaDescriptor reset(int newKey) {
        key = newKey;
        count = 0;
        return this;
    }

    public RdmaDescriptor add(long address, int length) {
        if (count == lengths.length) {
            addresses = Arrays.copyOf(addresses, 2 * count);
            lengths = Arrays.copyOf(lengths, 2 * count);
        }
        addresses[count] = address;
        lengths[count++] = length;
        return this;
    }

    public int key() {
        return key;
    }

    int count() {
        return count;
    }

    public long address(int fragment) {
        return addresses[fragment];
    }

    public int length(int fragment) {
        return lengths[fragment];
    }
}
