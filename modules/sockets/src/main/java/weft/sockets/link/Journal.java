package weft.sockets.link;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Knows which way each open connection went, and tells as they come and go if asked to. Thread-safe. */
public final class Journal {
    private final Set<Route> open = ConcurrentHashMap.newKeySet();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Consumer<String> out;
    private final boolean verbose;

    /** Writes lines to {@code out}: warnings always, and the rest if {@code verbose}. */
    public Journal(Consumer<String> out, boolean verbose) {
        this.out = out;
        this.verbose = verbose;
    }

    /** The open connections. */
    public List<Route> routes() {
        return List.copyOf(open);
    }

    /** Records a new connection. */
    public void opened(Route route) {
        open.add(route);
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
