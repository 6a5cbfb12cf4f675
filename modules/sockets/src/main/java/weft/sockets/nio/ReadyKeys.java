package weft.sockets.nio;

import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The keys that one selection has found ready, each once, before the program learns of them. Not thread-safe. */
final class ReadyKeys {
    private final ArrayDeque<WeftKey> keys = new ArrayDeque<>();

    void add(WeftKey key, int operations) {
        if (key.found == 0) {
            keys.add(key);
        }
        key.found |= operations;
    }

    boolean isEmpty() {
        return keys.isEmpty();
    }

    /** Passes the keys to {@code action}, or adds them to {@code selected} if that is null. Returns their count. */
    int publish(@Nullable Consumer<SelectionKey> action, SelectedKeys selected) {
        int count = 0;
        for (WeftKey key; (key = keys.poll()) != null; ) {
            int operations = key.found & key.currentInterest();
            key.found = 0;
            if (operations == 0 || !key.isValid()) {
                continue;
            }
            if (action == null && key.selectedIndex >= 0) {
                count += key.markReady(operations, true) ? 1 : 0;
                continue;
            }
            key.markReady(operations, false);
            count++;
            if (action == null) {
                selected.insert(key);
            } else {
                action.accept(key);
                if (!key.selector().isOpen()) {
                    throw new ClosedSelectorException();
                }
            }
        }
        return count;
    }

    /** Forgets what a selection that failed had found. */
    void clear() {
        for (WeftKey key; (key = keys.poll()) != null; ) {
            key.found = 0;
        }
    }
}
