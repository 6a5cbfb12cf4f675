package weft.provider.mpxy.daemon;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.stat.Monitor;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mcm;

/**
 * The daemon, without a thread or a client socket of its own. Whoever drives it calls {@link #turn} until that finds
 * nothing, then {@link #arm}, and sleeps until woken. One lock guards everything in this package.
 */
public final class Daemon {
    private static final long LINGER_NANOS = 500_000_000;
    private static final long DUMP_NANOS = 1_000_000_000;

    final Host host;
    final Config config;
    final AllowedUsers users;
    final Log log;
    final Monitor monitor;
    final Ports ports;
    final Quotas quotas;
    final Map<Integer, Listening> listeners = new HashMap<>();

    /** The connections that their clients have left, and whose peers have not yet heard so. */
    final Map<Integer, Connection> closing = new LinkedHashMap<>();

    private final Lock lock = new ReentrantLock(true);
    private final Runnable wakeUp;
    private final Set<Client> clients = new LinkedHashSet<>();
    private final ArrayDeque<Client> busy = new ArrayDeque<>();
    private final List<Pair> completed = new ArrayList<>();
    private final long[] counts = new long[Counter.values().length];
    private int lastId;
    private long nextDump;
    private @Nullable Runnable onStopped;
    private Host.@Nullable Timer linger;
    private boolean stopped;

    /**
     * Opens those of the devices that work.
     *
     * @param wakeUp has the driver turn again; called from any thread
     */
    public Daemon(
            Host host,
            List<DeviceProvider> devices,
            Settings settings,
            Config config,
            Capacity capacity,
            Consumer<String> logLines,
            Runnable wakeUp)
            throws DeviceException {
        this.host = host;
        this.config = config;
        this.users = settings.get(AllowedUsers.SETTING);
        this.monitor = new Monitor("mpxyd", settings, host::execute);
        this.log = new Log(logLines, config.get(Option.LOG_LEVEL), monitor, host::nanoTime);
        this.quotas = new Quotas(config, capacity);
        this.wakeUp = wakeUp;
        this.nextDump = host.nanoTime();
        this.ports = new Ports(this, devices, settings);
    }

    /** Where its events and counters go. */
    public Monitor monitor() {
        return monitor;
    }

    /** The lock, which {@link #turn}, {@link #arm} and the channels' watchers need. */
    public Lock lock() {
        return lock;
    }

    /** Runs a task under the lock, unless the daemon has stopped, and has the driver turn. For any thread. */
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

    /** Takes on a client, or hangs up on it. Needs the lock. */
    public void admit(ClientChannels channels) {
        Account account;
        try {
            if (onStopped != null) {
                throw new DeviceException(Fault.UNAVAILABLE, "the daemon is stopping");
            }
            account = quotas.open(channels.user());
        } catch (DeviceException e) {
            count(Counter.IA_REFUSED);
            log.warning("turned away " + channels.describe() + ": " + e.getMessage());
            channels.close();
            return;
        }
        Client client = new Client(this, nextId(), channels, account);
        clients.add(client);
        client.start();
    }

    /** Gives each busy client one share, and polls the devices. Returns 0 if there was nothing to do. */
    public int turn() {
        int work = 0;
        for (int left = busy.size(); left > 0; left--) {
            Client client = busy.removeFirst();
            work += client.serve();
            if (client.staysBusy()) {
                busy.addLast(client);
            }
        }
        work += ports.poll();
        for (int i = 0; i < completed.size(); i++) {
            completed.get(i).wakeClient();
        }
        completed.clear();
        if (onStopped != null && !stopped && ports.areQuiet()) {
            finishStopping();
        }
        return work;
    }

    /** Asks clients and devices for a wake-up, or returns false if there is work already. */
    public boolean arm() {
        for (int left = busy.size(); left > 0; left--) {
            Client client = busy.removeFirst();
            client.parkPairs(true);
            if (client.staysBusy()) {
                busy.addLast(client);
            }
        }
        return busy.isEmpty() && ports.arm();
    }

    /** Closes the clients, gives their peers a moment to hear of it, frees everything and runs {@code whenDone}. */
    public void stop(Runnable whenDone) {
        locked(() -> {
            if (onStopped == null) {
                onStopped = whenDone;
                List.copyOf(clients).forEach(Client::close);
                linger = after(LINGER_NANOS, this::finishStopping);
            }
        });
    }

    private void finishStopping() {
        stopped = true;
        Objects.requireNonNull(linger).cancel();
        ports.close();
        Objects.requireNonNull(onStopped).run();
    }

    /** A row for each client, listener, caller and connection. For any thread. */
    public List<Map<String, ?>> lists() {
        List<Map<String, ?>> rows = new ArrayList<>();
        lock.lock();
        try {
            clients.forEach(client -> client.list(rows));
            closing.values().forEach(connection -> rows.add(connection.describe()));
        } finally {
            lock.unlock();
        }
        return rows;
    }

    /** The counters that are not 0. For any thread. */
    @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
    public Map<String, Long> counters() {
        Map<String, Long> byName = new LinkedHashMap<>();
        lock.lock();
        try {
            for (Counter counter : Counter.values()) {
                if (counts[counter.ordinal()] != 0) {
                    byName.put(counter.name(), counts[counter.ordinal()]);
                }
            }
        } finally {
            lock.unlock();
        }
        return byName;
    }

    @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
    void count(Counter counter) {
        counts[counter.ordinal()]++;
    }

    /** Counts a datagram that matched nothing, and at debug level dumps the lists, at most once a second. */
    void onMiss(Mcm datagram) {
        count(Counter.CM_ERR_NO_MATCH);
        if (log.shows(Log.CONNECTIONS) && host.nanoTime() - nextDump >= 0) {
            nextDump = host.nanoTime() + DUMP_NANOS;
            log.debug(
                    Log.CONNECTIONS,
                    () -> "no match for a " + datagram.op() + " to port "
                            + datagram.target().port() + " among " + clients.size() + " clients");
            lists().forEach(row -> log.debug(Log.CONNECTIONS, () -> "  " + row));
        }
    }

    Host.Timer after(long delayNanos, Runnable task) {
        return host.schedule(delayNanos, () -> locked(task));
    }

    int nextId() {
        lastId = lastId == Integer.MAX_VALUE ? 1 : lastId + 1;
        return lastId;
    }

    void wakeUp() {
        wakeUp.run();
    }

    void onBusy(Client client) {
        busy.addLast(client);
    }

    void onCompleted(Pair pair) {
        completed.add(pair);
    }

    void onClosed(Client client) {
        clients.remove(client);
    }

    List<Client> clients() {
        return List.copyOf(clients);
    }
}
