package weft.base.collections;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A map with {@code int} keys, which are never boxed. It uses open addressing, and is at most half full.
 *
 * @param <T> what is kept for a number
 */
public final class IntMap<T> {
    private static final int GOLDEN_RATIO = 0x9e3779b9;

    private record Entry<T>(int number, T value) {}

    private List<@Nullable Entry<T>> slots = emptySlots(2);
    private int size;

    public @Nullable T get(int number) {
        Entry<T> entry = slots.get(find(number));
        return entry == null ? null : entry.value();
    }

    /** The number must be absent. */
    public void put(int number, T value) {
        if (++size * 2 > slots.size()) {
            List<@Nullable Entry<T>> old = slots;
            slots = emptySlots(old.size() * 2);
            for (Entry<T> entry : old) {
                if (entry != null) {
                    slots.set(find(entry.number()), entry);
                }
            }
        }
        slots.set(find(number), new Entry<>(number, value));
    }

    public void remove(int number) {
        int slot = find(number);
        if (slots.set(slot, null) == null) {
            return;
        }
        size--;
        // Later entries may have probed past the gap, so they are inserted again.
        for (slot = next(slot); slots.get(slot) != null; slot = next(slot)) {
            Entry<T> moved = Objects.requireNonNull(slots.set(slot, null));
            slots.set(find(moved.number()), moved);
        }
    }

    /** Returns a copy of the values. */
    public List<T> values() {
        List<T> values = new ArrayList<>(size);
        for (Entry<T> entry : slots) {
            if (entry != null) {
                values.add(entry.value());
            }
        }
        return values;
    }

    /** The slot that has the number, or else the empty one where it belongs. */
    private int find(int number) {
        int slot = (number * GOLDEN_RATIO) >>> Integer.numberOfLeadingZeros(slots.size() - 1);
        for (Entry<T> entry; (entry = slots.get(slot)) != null && entry.number() != number; ) {
            slot = next(slot);
        }
        return slot;
    }

    private int next(int slot) {
        return (slot + 1) & (slots.size() - 1);
    }

    private static <T> List<@Nullable Entry<T>> emptySlots(int count) {
        return new ArrayList<@Nullable Entry<T>>(Collections.<@Nullable Entry<T>>nCopies(count, null));
    }
}
