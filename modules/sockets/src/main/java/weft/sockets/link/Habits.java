package weft.sockets.link;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;

/**
 * Tells for which servers a {@link PooledStream} is likely to pay: those that this process has just left, unless its lines to
 * them keep ending unused. Thread-safe.
 */
final class Habits {
    static final int TRIES = 32;

    private static final int MOST_SERVERS = 256;

    private final long recentNanos;
    private final Map<InetSocketAddress, Habit> servers = new HashMap<>();

    private static final class Habit {
        Deadline recent = Deadline.after(0);
        long connectsSinceReuse;
    }

    Habits(long recentNanos) {
        this.recentNanos = recentNanos;
    }

    synchronized void onLeft(InetSocketAddress server) {
        if (servers.size() >= MOST_SERVERS && !servers.containsKey(server)) {
            servers.clear();
        }
        servers.computeIfAbsent(server, _ -> new Habit()).recent = Deadline.after(recentNanos);
    }

    synchronized void onReused(InetSocketAddress server) {
        Habit habit = servers.get(server);
        if (habit != null) {
            habit.connectsSinceReuse = 0;
        }
    }

    /** Counts a connect, and returns whether it should ask for a line. */
    synchronized boolean onConnect(InetSocketAddress server) {
        Habit habit = servers.get(server);
        if (habit == null || habit.recent.hasPassed()) {
            return false;
        }
        long connects = ++habit.connectsSinceReuse;
        return connects <= TRIES || connects % TRIES == 0;
    }
}
