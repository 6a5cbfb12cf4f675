package weft.sockets.nio;

import java.nio.channels.SelectionKey;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** A selector's selected-key set. Each key knows its place, so nothing is hashed or allocated. Not thread-safe. */
final class SelectedKeys extends AbstractSet<SelectionKey> {
    private final List<WeftKey> keys = new ArrayList<>();

    void insert(WeftKey key) {
        key.selectedIndex = keys.size();
        keys.add(key);
    }

    @Override
    public int size() {
        return keys.size();
    }

    @Override
    public boolean contains(@Nullable Object candidate) {
        return candidate instanceof WeftKey key
                && key.selectedIndex >= 0
                && key.selectedIndex < keys.size()
                && keys.get(key.selectedIndex).equals(key);
    }

    @Override
    public boolean remove(@Nullable Object candidate) {
        if (!(candidate instanceof WeftKey key) || !contains(key)) {
            return false;
        }
        WeftKey last = keys.removeLast();
        if (!last.equals(key)) {
            last.selectedIndex = key.selectedIndex;
            keys.set(last.selectedIndex, last);
        }
        key.selectedIndex = -1;
        return true;
    }

    @Override
    public void clear() {
        while (!keys.isEmpty()) {
            keys.removeLast().selectedIndex = -1;
        }
    }

    @Override
    public Iterator<SelectionKey> iterator() {
        // Backwards, so that removing a key moves only one that has been seen.
        return new Iterator<>() {
            private int remaining = keys.size();
            private @Nullable WeftKey current;

            @Override
            public boolean hasNext() {
                remaining = Math.min(remaining, keys.size());
                return remaining > 0;
            }

            @Override
            public SelectionKey next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                current = keys.get(--remaining);
                return current;
            }

            @Override
            public void remove() {
                if (current == null) {
                    throw new IllegalStateException();
                }
                SelectedKeys.this.remove(current);
                current = null;
            }
        };
    }
}
