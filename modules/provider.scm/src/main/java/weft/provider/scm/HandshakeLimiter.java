package weft.provider.scm;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import weft.device.Host;

/**
 * Limits how many of this fabric's requests each listener has yet to read. The kernel drops connections beyond a
 * listener's accept queue, and each then waits a second for TCP to retry. Thread-safe.
 */
final class HandshakeLimiter {
    private final Host host;
    private final int window;
    private final Map<InetSocketAddress, ListenerQueue> queues = new HashMap<>();

    private static final class ListenerQueue {
        final Set<Runnable> running = new HashSet<>();
        final LinkedHashSet<Runnable> waiting = new LinkedHashSet<>();
    }

    HandshakeLimiter(Host host, int window) {
        this.host = host;
        this.window = window;
    }

    /** Returns true if the caller may start now. If not, {@code onTurn} runs on the host's thread when it may. */
    synchronized boolean enter(InetSocketAddress listener, Runnable onTurn) {
        ListenerQueue queue = queues.computeIfAbsent(listener, _ -> new ListenerQueue());
        boolean now = queue.running.size() < window;
        (now ? queue.running : queue.waiting).add(onTurn);
        return now;
    }

    /** Gives up a turn, or a place in the queue for one. Repeated calls do nothing. */
    synchronized void leave(InetSocketAddress listener, Runnable onTurn) {
        ListenerQueue queue = queues.get(listener);
        if (queue == null || queue.waiting.remove(onTurn) || !queue.running.remove(onTurn)) {
            return;
        }
        if (!queue.waiting.isEmpty()) {
            Runnable next = queue.waiting.removeFirst();
            queue.running.add(next);
            host.execute(next);
        } else if (queue.running.isEmpty()) {
            queues.remove(listener);
        }
    }
}
