package weft.fabric.stat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.linux.Linux;

/**
 * Offers tables to {@code weft stat}. While any is offered, one thread sleeps on an abstract Unix socket, which leaves
 * nothing on disk. Without Linux or native access, nothing is offered. Thread-safe.
 */
public final class Stat {
    /** As the setting {@code users} reads it, this allows root besides the process's own user. */
    private static final String ROOT = "0";

    private static final Set<Source> SOURCES = new LinkedHashSet<>();
    private static @Nullable StatServer server;

    private static final class Source {
        final String table;
        final Supplier<List<Map<String, ?>>> rows;

        Source(String table, Supplier<List<Map<String, ?>>> rows) {
            this.table = table;
            this.rows = rows;
        }
    }

    private Stat() {}

    /**
     * Adds rows to a table, which others may add to as well.
     *
     * @param rows called on a thread of its own, with no lock held, whenever {@code weft stat} asks. A row keeps the
     *     order of its columns; a value is a number, a map like a row, or else text
     * @return an action that withdraws the rows. Run it with no lock held that {@code rows} takes
     */
    public static Runnable publish(String table, Supplier<List<Map<String, ?>>> rows) {
        Source source = new Source(table, rows);
        synchronized (SOURCES) {
            SOURCES.add(source);
            // Asking for native access that was not granted would print a warning, for a feature that may go unused.
            if (server == null && Linux.isSupported() && Linux.class.getModule().isNativeAccessEnabled()) {
                server = StatServer.start(Stat::snapshot, AllowedUsers.parse(ROOT)::allows);
            }
        }
        return () -> withdraw(source);
    }

    private static void withdraw(Source source) {
        StatServer idle = null;
        synchronized (SOURCES) {
            if (SOURCES.remove(source) && SOURCES.isEmpty()) {
                idle = server;
                server = null;
            }
        }
        if (idle != null) {
            idle.stop();
        }
    }

    private static Map<String, List<Map<String, ?>>> snapshot() {
        List<Source> sources;
        synchronized (SOURCES) {
            sources = List.copyOf(SOURCES);
        }
        Map<String, List<Map<String, ?>>> tables = new LinkedHashMap<>();
        for (Source source : sources) {
            tables.computeIfAbsent(source.table, _ -> new ArrayList<>()).addAll(source.rows.get());
        }
        return tables;
    }
}
