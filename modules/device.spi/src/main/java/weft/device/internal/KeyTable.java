package weft.device.internal;

import java.lang.foreign.MemorySegment;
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
public class KeyTable<R extends KeyedMemory> {
    private final Host host;

    /** Indexed by a key's low bits. Keys are drawn until a slot is free; doubling creates no collision. */
    private volatile AtomicReferenceArray<@Nullable R> table = new AtomicReferenceArray<>(4);

    private int count;

    public KeyTable(Host host) {
        this.host = host;
    }

    /** The region with this key, or null. */
    public final @Nullable R find(int key) {
        AtomicReferenceArray<@Nullable R> regions = table;
        R region = regions.get(key & (regions.length() - 1));
        return region != null && region.key == key ? region : null;
    }

    /** Whether a local buffer lies inside its segment, and needs no key or has the right one. */
    public final boolean permits(MemorySegment buffer, long offset, int length, int localKey) {
        if (length != 0 && (length < 0 || offset < 0 || offset > buffer.byteSize() - length)) {
            return false;
        }
        if (localKey == MemoryRegion.NO_KEY || length == 0) {
            return true;
        }
        R region = find(localKey);
        return region != null && region.holds(buffer, offset, length);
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
        table.set(region.key & (table.length() - 1), null);
        count--;
    }

    private void grow() {
        AtomicReferenceArray<@Nullable R> larger = new AtomicReferenceArray<>(2 * table.length());
        for (int i = 0; i < table.length(); i++) {
            R region = table.get(i);
            if (region != null) {
                larger.set(region.key & (larger.length() - 1), region);
            }
        }
        table = larger;
    }
}
