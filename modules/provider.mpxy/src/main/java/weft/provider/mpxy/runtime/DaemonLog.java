package weft.provider.mpxy.runtime;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import weft.fabric.stat.Monitor;

/**
 * The daemon's log. Errors and warnings show at any level, but at a bounded rate, since a client can cause them at
 * will. The bits of {@code log_level} select the other lines.
 */
public final class DaemonLog {
    public static final int CONNECTIONS = 0x02;
    public static final int INFO = 0x08;
    private static final int EVERYTHING = 0x40;
    private static final int MOST_IN_A_PERIOD = 1000;
    private static final long PERIOD_NANOS = 60_000_000_000L;

    private final Consumer<String> lines;
    private final int level;
    private final Monitor monitor;
    private final LongSupplier clock;
    private long periodStart;
    private long complaints;

    DaemonLog(Consumer<String> lines, int level, Monitor monitor, LongSupplier clock) {
        this.monitor = monitor;
        this.lines = lines;
        this.level = level;
        this.clock = clock;
        this.periodStart = clock.getAsLong();
    }

    public void error(String text) {
        complain("error: ", "ERROR", text);
    }

    public void warning(String text) {
        complain("warning: ", "WARNING", text);
    }

    private void complain(String prefix, String severity, String text) {
        long now = clock.getAsLong();
        if (now - periodStart >= PERIOD_NANOS) {
            periodStart = now;
            complaints = 0;
        }
        if (++complaints <= MOST_IN_A_PERIOD) {
            lines.accept(prefix + text);
            monitor.onError(0, severity, text);
        } else if (complaints == MOST_IN_A_PERIOD + 1) {
            lines.accept("warning: leaving out the rest of this minute's errors and warnings; see weft stat");
        }
    }

    public boolean shows(int bit) {
        return (level & (bit | EVERYTHING)) != 0;
    }

    public void debug(int bit, Supplier<String> text) {
        if (shows(bit)) {
            lines.accept("debug: " + text.get());
        }
    }
}
