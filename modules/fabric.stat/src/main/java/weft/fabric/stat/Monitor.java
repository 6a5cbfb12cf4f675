package weft.fabric.stat;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.device.Setting;
import weft.device.Settings;

/**
 * Tells the flight recorder, JMX and the log what happens in one fabric, the daemon or the sockets. It starts none of
 * the three unless a setting asks for it. Not for the data path. Thread-safe.
 */
public final class Monitor implements AutoCloseable {
    private static final Setting<Jmx> JMX = Setting.of(
                    "monitor.jmx",
                    "auto",
                    Jmx::parse,
                    "Whether counters are MBeans: on, off, or auto for once the platform's MBean server exists.")
            .fabricWide();
    private static final Setting<Boolean> LOG = Setting.ofBoolean(
                    "monitor.log", false, "Whether connection changes, stalls and errors go to the logger weft.events.")
            .fabricWide();
    private static final Setting<Duration> STALL_TIME = Setting.ofDuration(
                    "monitor.stall_time",
                    "1s",
                    "How long a sender is held up, or a wait lasts, to be a stall; 0 for never.")
            .fabricWide();

    /** Every setting. */
    public static final List<Setting<?>> SETTINGS = List.of(JMX, LOG, STALL_TIME);

    private static final int EAGER_LOOKS = 256;

    private final String source;
    private final Executor background;
    private final Jmx jmx;
    private final boolean logs;
    private final long stallNanos;
    private volatile @Nullable Supplier<Map<String, Long>> counters;
    private volatile @Nullable Runnable withdrawBean;
    private boolean lacksJmx;
    private int looksForServer; // Updates may race, which only shifts the next check.

    private enum Jmx {
        AUTO,
        ON,
        OFF;

        static Jmx parse(String text) {
            for (Jmx choice : values()) {
                if (choice.name().equalsIgnoreCase(text)) {
                    return choice;
                }
            }
            throw new IllegalArgumentException("expected auto, on or off");
        }
    }

    /**
     * Creates a monitor that has no counters yet.
     *
     * @param source a provider's name, {@code mpxyd} or {@code sockets}
     * @param background runs the program's loggers and JMX listeners, away from the locks that callers hold
     */
    public Monitor(String source, Settings settings, Executor background) {
        this.source = source;
        this.background = background;
        this.jmx = settings.get(JMX);
        this.logs = settings.get(LOG);
        this.stallNanos = settings.get(STALL_TIME).toNanos();
    }

    /**
     * Registers the counters as an MBean, now or once an MBean server exists. The caller must hold no lock that
     * {@code values} takes.
     */
    public synchronized void offer(Supplier<Map<String, Long>> values) {
        counters = values;
        hasBean();
    }

    /**
     * Whether JMX, the log or a recording would receive a stall. Also registers the MBean if its server has appeared.
     */
    public boolean isWatched() {
        return hasBean() || logs || (mayRecord() && Recorder.wantsStalls());
    }

    /** Tells the process's metrics system, if there is one, that a counter has appeared. */
    public void onNewCounter() {
        if (counters != null && ProcessCounters.isObserved()) {
            background.execute(ProcessCounters::announce);
        }
    }

    /** The shortest delay that counts as a stall, or 0 if stalls are not reported. */
    public long stallNanos() {
        return stallNanos;
    }

    /** Reports a connection's new state. The addresses become text only if somebody listens. */
    public void onConnection(long id, String state, @Nullable Object local, Object remote, String detail) {
        if (counters != null && withdrawBean == null && jmx == Jmx.AUTO && OptionalModule.MANAGEMENT.isInUse()) {
            // A program may load JMX's classes and never make the server. Each check wakes a thread, so back off.
            if (++looksForServer <= EAGER_LOOKS || looksForServer % EAGER_LOOKS == 0) {
                background.execute(this::hasBean);
            }
        }
        if (mayRecord()) {
            Recorder.connection(source, id, state, text(local), text(remote), detail);
        }
        if (logs) {
            log(Level.INFO, "connection " + id + " with " + text(remote) + " is " + state + suffix(detail));
        }
    }

    /** Reports a failure. The id is a connection's, or 0. */
    public void onError(long id, String reason, String message) {
        if (mayRecord()) {
            Recorder.error(source, id, reason, message);
        }
        if (logs) {
            log(Level.WARNING, reason + suffix(message));
        }
    }

    /** Reports that a connection has accepted no data from its sender for this long, so far. */
    public void onHeldUp(long id, Object remote, long nanos) {
        if (mayRecord()) {
            Recorder.sendStall(source, id, remote, nanos);
        }
        if (logs) {
            log(Level.WARNING, "connection " + id + " with " + remote + " has taken nothing for " + millis(nanos));
        }
    }

    /** Reports that the calling thread has slept for this long. */
    public void onLongWait(long nanos) {
        if (mayRecord()) {
            Recorder.longWait(source, nanos);
        }
        if (logs) {
            log(Level.DEBUG, Thread.currentThread() + " waited for " + millis(nanos));
        }
    }

    /** Withdraws the MBean. */
    @Override
    public synchronized void close() {
        counters = null;
        if (withdrawBean != null) {
            withdrawBean.run();
            withdrawBean = null;
        }
    }

    private synchronized boolean hasBean() {
        Supplier<Map<String, Long>> offered = counters;
        if (withdrawBean == null && offered != null && !lacksJmx) {
            if (jmx == Jmx.ON && !OptionalModule.MANAGEMENT.isPresent()) {
                lacksJmx = true;
                log(Level.WARNING, "monitor.jmx is on, but this runtime lacks java.management; add that module");
            } else if (jmx == Jmx.ON || (jmx == Jmx.AUTO && OptionalModule.MANAGEMENT.isInUse())) {
                withdrawBean = Beans.register(source, offered, jmx == Jmx.ON);
            }
        }
        return withdrawBean != null;
    }

    private static boolean mayRecord() {
        return OptionalModule.FLIGHT_RECORDER.isInUse() && Recorder.hasStarted();
    }

    private void log(Level level, String text) {
        background.execute(() -> report(level, source + ": " + text));
    }

    /** This is a separate method because loggers print their caller's name, and a lambda's is unreadable. */
    private static void report(Level level, String line) {
        System.getLogger("weft.events").log(level, Printable.of(line));
    }

    private static String text(@Nullable Object address) {
        if (address instanceof InetSocketAddress socket) {
            String host = socket.getHostString();
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + socket.getPort();
        }
        return address == null ? "" : address.toString();
    }

    private static String suffix(String detail) {
        return detail.isEmpty() ? "" : ": " + detail;
    }

    private static String millis(long nanos) {
        return nanos / 1_000_000 + " ms";
    }
}
