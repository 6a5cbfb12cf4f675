package weft.sockets.link;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Knows which way each open connection went, and tells as they come and go if asked to. Thread-safe. */
public final class Journal {
    private final Set<Route> open = ConcurrentHashMap.newKeySet();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Consumer<String> out;
    private final boolean verbose;
    private final AtomicReference<@Nullable Runnable> first = new AtomicReference<>();

    /** Writes lines to {@code out}: warnings always, and the rest if {@code verbose}. */
    public Journal(Consumer<String> out, boolean verbose) {
        this.out = out;
        this.verbose = verbose;
    }

    /** The open connections, as rows for {@code weft stat}. */
    public List<Map<String, ?>> rows() {
        return open.stream()
                .sorted(Comparator.comparingInt(route -> route.local().getPort()))
                .<Map<String, ?>>map(Route::row)
                .toList();
    }

    /** Has an action run once, at the first connection. */
    public void onFirstConnection(Runnable action) {
        first.set(action);
    }

    /** Records a new connection. */
    public void opened(Route route) {
        open.add(route);
        Runnable action = first.getAndSet(null);
        if (action != null) {
            action.run();
        }
        if (verbose) {
            note((route.isOutgoing() ? "connected " : "accepted ") + route + ": " + route.reason());
        }
    }

    /** Records the end of a connection. */
    public void closed(Route route) {
        if (open.remove(route) && verbose) {
            String traffic = ": sent " + route.sent() + " bytes, received " + route.received();
            note("closed " + route + (route.device().equals(Route.KERNEL) ? "" : traffic));
        }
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
            print(text);
        }
    }

    private void print(String text) {
        out.accept("weft: " + text.replaceAll("\\p{Cntrl}", "?"));
    }
}
