package weft.provider.o2ib;

import java.util.Arrays;

/** Memory that the data of a rendezvous goes to: fragments under one key, to be filled in order. Reusable. */
final class Descriptor {
    private int key;
    private int count;
    private long[] addresses = new long[1];
    private int[] lengths = new int[1];

    Descriptor reset(int newKey) {
        key = newKey;
        count = 0;
        return this;
    }

    Descriptor add(long address, int length) {
        if (count == lengths.length) {
            addresses = Arrays.copyOf(addresses, 2 * count);
            lengths = Arrays.copyOf(lengths, 2 * count);
        }
        addresses[count] = address;
        lengths[count++] = length;
        return this;
    }

    int key() {
        return key;
    }

    int count() {
        return count;
    }

    long address(int fragment) {
        return addresses[fragment];
    }

    int length(int fragment) {
        return lengths[fragment];
    }
}
