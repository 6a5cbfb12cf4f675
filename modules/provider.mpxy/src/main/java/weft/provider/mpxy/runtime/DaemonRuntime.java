package weft.provider.mpxy.runtime;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.stat.Monitor;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;

/** The clock, options, log, counters and lock that all parts of a daemon share. The lock guards every part. */
public final class DaemonRuntime {
    public final Host host;
    public final Config config;
    public final DaemonLog log;
    public final Monitor monitor;
    public final Lock lock = new ReentrantLock(true);

    private final Runnable wakeUp;
    private final long[] counts = new long[DaemonCounter.values().length];
    private int lastId;
    private boolean stopped;

    /** Any thread may run {@code wakeUp}, which must make the daemon's driver take another turn. */
    public DaemonRuntime(Host host, Settings settings, Config config, Consumer<String> logLines, Runnable wakeUp) {
        this.host = host;
        this.config = config;
        this.monitor = new Monitor("mpxyd", settings, host::execute);
        this.log = new DaemonLog(logLines, config.get(Option.LOG_LEVEL), monitor, host::nanoTime);
        this.wakeUp = wakeUp;
    }

    /** Runs a task under the lock and wakes the driver, unless the daemon has stopped. Thread-safe. */
    public void locked(Runnable task) {
        lock.lock();
        try {
            if (!stopped) {
                task.run();
                wakeUp.run();
            }
        } finally {
            lock.unlock();
        }
    }

    public Host.Timer after(long delayNanos, Runnable task) {
        return host.schedule(delayNanos, () -> locked(task));
    }

    public void wakeUp() {
        wakeUp.run();
    }

    /** Returns an id for a client or a connection. */
    public int nextId() {
        lastId = lastId == Integer.MAX_VALUE ? 1 : lastId + 1;
        return lastId;
    }

    public void count(DaemonCounter counter) {
        counts[counter.ordinal()]++;
    }

    /** Returns the counters that are not 0. Thread-safe. */
    public Map<String, Long> counters() {
        Map<String, Long> byName = new LinkedHashMap<>();
        lock.lock();
        try {
            for (DaemonCounter counter : DaemonCounter.values()) {
                if (counts[counter.ordinal()] != 0) {
                    byName.put(counter.name(), counts[counter.ordinal()]);
                }
            }
        } finally {
            lock.unlock();
        }
        return byName;
    }

    public boolean isStopped() {
        return stopped;
    }

    /** Makes {@link #locked} drop all later tasks. */
    public void stop() {
        stopped = true;
    }
}
