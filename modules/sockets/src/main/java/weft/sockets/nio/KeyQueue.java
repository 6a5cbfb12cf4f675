package weft.sockets.nio;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Hands keys from any thread to the selecting one, without allocating. */
final class KeyQueue {
    private final ArrayDeque<WeftKey> keys = new ArrayDeque<>();
    private volatile boolean occupied;

    synchronized void add(WeftKey key) {
        keys.add(key);
        occupied = true;
    }

    @Nullable
    WeftKey poll() {
        if (!occupied) {
            return null;
        }
        synchronized (this) {
            WeftKey key = keys.poll();
            occupied = !keys.isEmpty();
            return key;
        }
    }

    boolean isEmpty() {
        return !occupied;
    }
}
