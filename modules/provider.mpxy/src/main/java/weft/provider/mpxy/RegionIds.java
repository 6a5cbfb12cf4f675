package weft.provider.mpxy;

import java.util.Arrays;

/** Where each of a client's regions is mapped, since a post names its buffer by a region's id and an offset. */
final class RegionIds {
    // An entry is written before its id is handed out, so readers need no lock.
    private volatile long[] addresses = new long[16];

    /** Notes a region's address, or 0 when it is about to be freed. */
    synchronized void put(int id, long address) {
        long[] all = id < addresses.length ? addresses : Arrays.copyOf(addresses, 2 * id);
        all[id] = address;
        addresses = all;
    }

    long address(int id) {
        return addresses[id];
    }

    /** The id of a region that starts at an address, or 0. */
    synchronized int at(long address) {
        long[] all = addresses;
        for (int id = 1; id < all.length; id++) {
            if (all[id] == address) {
                return id;
            }
        }
        return 0;
    }
}
