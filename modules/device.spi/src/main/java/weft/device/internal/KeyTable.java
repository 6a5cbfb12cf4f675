package weft.device.internal;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.device.MemoryRegion;

/**
 * Gives regions random keys, and finds a region by its key without a lock or boxing. Thread-safe.
 *
 * @param <R> a device's regions, whose local and remote keys are the same
 */
public final class KeyTable<R extends MemoryRegion> {
    private final Host host;

    /** Indexed by a key's low bits. Keys are drawn until a slot is free; doubling creates no collision. */
    private volatile AtomicReferenceArray<@Nullable R> table = new AtomicReferenceArray<>(4);

    private int count;

    /** Draws its keys from the host. */
    public KeyTable(Host host) {
        this.host = host;
    }

    /** The region with this key, or null. */
    public @Nullable R find(int key) {
        AtomicReferenceArray<@Nullable R> regions = table;
        R region = regions.get(key & (regions.length() - 1));
        return region != null && region.localKey() == key ? region : null;
    }

    /** Creates a region with an unused key, which is neither 0 nor {@link MemoryRegion#NO_KEY}. */
    public synchronized R add(IntFunction<R> factory) {
        if (2 * ++count > table.length()) {
            grow();
        }
        int mask = table.length() - 1;
        int key;
        do {
            key = (int) host.randomLong();
        } while (key == 0 || key == MemoryRegion.NO_KEY || table.get(key & mask) != null);
        R region = factory.apply(key);
        table.set(key & mask, region);
        return region;
    }

    /** Frees a region's key. Call it once for each region. */
    public synchronized void remove(R region) {
        table.set(region.localKey() & (table.length() - 1), null);
        count--;
    }

    private void grow() {
        AtomicReferenceArray<@Nullable R> larger = new AtomicReferenceArray<>(2 * table.length());
        for (int i = 0; i < table.length(); i++) {
            R region = table.get(i);
            if (region != null) {
                larger.set(region.localKey() & (larger.length() - 1), region);
            }
        }
        table = larger;
    }
}
