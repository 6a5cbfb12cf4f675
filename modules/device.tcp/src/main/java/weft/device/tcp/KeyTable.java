package weft.device.tcp;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Finds regions by key, without a lock or boxing. Keys are random, so they are their own hashes. Thread-safe. */
final class KeyTable {
    private record Link(Region region, @Nullable Link next) {}

    private volatile AtomicReferenceArray<@Nullable Link> buckets = new AtomicReferenceArray<>(4);
    private int size;

    @Nullable
    Region get(int key) {
        AtomicReferenceArray<@Nullable Link> table = buckets;
        for (Link link = table.get(key & (table.length() - 1)); link != null; link = link.next) {
            if (link.region.remoteKey() == key) {
                return link.region;
            }
        }
        return null;
    }

    /** Returns false if the key is taken. */
    synchronized boolean add(Region region) {
        if (get(region.remoteKey()) != null) {
            return false;
        }
        if (++size > buckets.length()) {
            AtomicReferenceArray<@Nullable Link> larger = new AtomicReferenceArray<>(2 * buckets.length());
            for (int i = 0; i < buckets.length(); i++) {
                for (Link link = buckets.get(i); link != null; link = link.next) {
                    insert(larger, link.region);
                }
            }
            buckets = larger;
        }
        insert(buckets, region);
        return true;
    }

    synchronized void remove(int key) {
        int bucket = key & (buckets.length() - 1);
        Link kept = null;
        for (Link link = buckets.get(bucket); link != null; link = link.next) {
            if (link.region.remoteKey() != key) {
                kept = new Link(link.region, kept);
            }
        }
        buckets.set(bucket, kept);
        size--;
    }

    private static void insert(AtomicReferenceArray<@Nullable Link> table, Region region) {
        int bucket = region.remoteKey() & (table.length() - 1);
        table.set(bucket, new Link(region, table.get(bucket)));
    }
}
