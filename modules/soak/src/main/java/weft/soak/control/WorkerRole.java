package weft.soak.control;

import java.util.List;
import weft.tool.text.Text;

/** The processes of a soak. The mortal ones get killed; the others live throughout, and must not grow. */
public enum WorkerRole {
    FIRST,
    SECOND,
    MORTAL,
    DAEMON,
    MORTAL_DAEMON;

    public static final List<WorkerRole> PEERS = List.of(FIRST, SECOND, MORTAL);
    public static final List<WorkerRole> DAEMONS = List.of(DAEMON, MORTAL_DAEMON);

    public boolean isMortal() {
        return this == MORTAL || this == MORTAL_DAEMON;
    }

    /** Whether this worker may use the optimising compiler, which crashes the JVM when memory runs out. */
    public boolean mayOptimise() {
        return this == SECOND;
    }

    public boolean isDaemon() {
        return this == DAEMON || this == MORTAL_DAEMON;
    }

    /** The daemon that this peer uses for mpxy. */
    public WorkerRole daemon() {
        return isMortal() ? MORTAL_DAEMON : DAEMON;
    }

    /** Whether a conversation between two peers depends on this process. */
    boolean carries(String pair, WorkerRole one, WorkerRole other) {
        return this == one || this == other || (needsDaemon(pair) && (this == one.daemon() || this == other.daemon()));
    }

    /** A pair is a provider on a device, as in {@code scm+tcp}. */
    public static boolean needsDaemon(String pair) {
        return pair.startsWith("mpxy+");
    }

    public String label() {
        return "the " + Text.of(this).replace('_', ' ') + (isDaemon() ? "" : " peer");
    }
}
