package weft.provider.scm;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import weft.device.Host;

/**
 * Limits the requests that each listener has yet to read. Past its listen queue the kernel drops connections, and each
 * then waits a second for TCP to try again. Thread-safe.
 */
final class Pacer {
    private final Host host;
    private final int window;
    private final Map<InetSocketAddress, Line> lines = new HashMap<>();

    private static final class Line {
        final Set<Runnable> running = new HashSet<>();
        final LinkedHashSet<Runnable> waiting = new LinkedHashSet<>();
    }

    Pacer(Host host, int window) {
        this.host = host;
        this.window = window;
    }

    /** Returns true if the caller may start now. If not, {@code onTurn} runs on the host's thread when it may. */
    synchronized boolean enter(InetSocketAddress listener, Runnable onTurn) {
        Line line = lines.computeIfAbsent(listener, _ -> new Line());
        boolean now = line.running.size() < window;
        (now ? line.running : line.waiting).add(onTurn);
        return now;
    }

    /** Gives up a turn, or the place in the line. Harmless when repeated. */
    synchronized void leave(InetSocketAddress listener, Runnable onTurn) {
        Line line = lines.get(listener);
        if (line == null || line.waiting.remove(onTurn) || !line.running.remove(onTurn)) {
            return;
        }
        if (!line.waiting.isEmpty()) {
            Runnable next = line.waiting.removeFirst();
            line.running.add(next);
            host.execute(next);
        } else if (line.running.isEmpty()) {
            lines.remove(listener);
        }
    }
}
