package weft.sockets.link;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import weft.fabric.stat.Monitor;
import weft.fabric.stat.Printable;
import weft.fabric.stat.Stat;

/** Knows which way each open connection went, and tells as they come and go if asked to. Thread-safe. */
public final class Journal {
    private final Map<SocketConnection, Long> open = new ConcurrentHashMap<>();
    private final AtomicLong opened = new AtomicLong();
    private final AtomicLong closedAfterWeft = new AtomicLong();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Consumer<String> out;
    private final boolean verbose;
    private final Monitor monitor;

    /** Writes lines to {@code out}: warnings always, and the rest if {@code verbose}. */
    public Journal(Consumer<String> out, boolean verbose, Monitor monitor) {
        this.monitor = monitor;
        this.out = out;
        this.verbose = verbose;
    }

    /** If verbose, has the traffic of the connections that are still open told when the process exits. */
    public void reportAtExit() {
        if (verbose) {
            Runnable report =
                    () -> connections().forEach(each -> print("exits with " + each.route() + " " + each.traffic()));
            try {
                Runtime.getRuntime().addShutdownHook(new Thread(report, "weft-sockets-report"));
            } catch (IllegalStateException exiting) {
                // The first socket was made by a shutdown hook.
            }
        }
    }

    /** Offers the connections to {@code weft stat}, and their counts to JMX, for the life of the process. */
    public void publish() {
        Stat.publish("sockets", this::rows);
        monitor.offer(this::counters);
    }

    /** A connection counts as on Weft from when it has first been there. */
    private Map<String, Long> counters() {
        long onWeft = closedAfterWeft.get()
                + open.keySet().stream()
                        .filter(each -> each.hasUsedWeft() || !each.device().equals(Route.KERNEL))
                        .count();
        return new TreeMap<>(Map.of(
                "connections_on_kernel",
                opened.get() - onWeft,
                "connections_on_weft",
                onWeft,
                "connections_open",
                (long) open.size()));
    }

    /** The open connections. */
    public List<SocketConnection> connections() {
        return List.copyOf(open.keySet());
    }

    /** The open connections, as rows for {@code weft stat}. */
    public List<Map<String, ?>> rows() {
        return open.keySet().stream()
                .sorted(Comparator.comparingInt(each -> each.route().local().getPort()))
                .<Map<String, ?>>map(SocketConnection::row)
                .toList();
    }

    /** Records a new connection. */
    public void opened(SocketConnection connection) {
        long id = opened.incrementAndGet();
        open.put(connection, id);
        Route route = connection.route();
        String where = connection.device().concat(": ").concat(connection.reason());
        monitor.onConnection(id, "CONNECTED", route.local(), route.remote(), where);
        if (verbose) {
            print((route.outgoing() ? "connected " : "accepted ") + route + " on " + where);
        }
    }

    void moved(SocketConnection connection, String direction, String device, String why) {
        Route route = connection.route();
        String where = device + ": " + why;
        Long id = open.get(connection);
        if (id != null) {
            monitor.onConnection(id, "MOVED", route.local(), route.remote(), direction + " to " + where);
            note("moved the " + direction + " of " + route + " to " + where);
        }
    }

    void closed(SocketConnection connection) {
        Long id = open.remove(connection);
        if (id == null) {
            return;
        }
        if (connection.hasUsedWeft()) {
            closedAfterWeft.incrementAndGet();
        }
        Route route = connection.route();
        monitor.onConnection(id, "CLOSED", route.local(), route.remote(), "");
        if (verbose) {
            print("closed " + route + " " + connection.traffic());
        }
    }

    /** Whether {@link #note} prints. */
    public boolean isVerbose() {
        return verbose;
    }

    /** Tells something, if verbose. */
    public void note(String text) {
        if (verbose) {
            print(text);
        }
    }

    /** Tells something, once. */
    public void warn(String text) {
        if (warned.add(text)) {
            monitor.onError(0, "WARNING", text);
            print(text);
        }
    }

    private void print(String text) {
        out.accept("weft: " + Printable.of(text));
    }
}
