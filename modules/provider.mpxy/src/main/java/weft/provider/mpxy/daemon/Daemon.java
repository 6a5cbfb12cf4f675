package weft.provider.mpxy.daemon;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Settings;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.connection.McmManager;
import weft.provider.mpxy.port.DaemonPorts;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.queue.DaemonQueuePair;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.quota.Capacity;
import weft.provider.mpxy.quota.Quotas;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.Mcm;

/**
 * The daemon, without a thread or a client socket of its own. Its driver calls {@link #turn} until that finds no work,
 * then calls {@link #arm}, and sleeps until woken. A method needs the runtime's lock unless it is marked thread-safe.
 */
public final class Daemon implements McmExchange.Unmatched {
    private static final long LINGER_NANOS = 500_000_000;
    private static final long DUMP_NANOS = 1_000_000_000;

    final DaemonRuntime runtime;
    final DaemonPorts ports;
    final Quotas quotas;

    private final McmManager manager;
    private final Set<DaemonClient> clients = new LinkedHashSet<>();
    private final ArrayDeque<DaemonClient> busy = new ArrayDeque<>();
    private final List<DaemonQueuePair> completed = new ArrayList<>();
    private long nextDump;
    private @Nullable Runnable onStopped;
    private Host.@Nullable Timer linger;

    /** Opens the devices, and throws if none of them works. */
    public Daemon(DaemonRuntime runtime, List<DeviceProvider> devices, Settings settings, Capacity capacity)
            throws DeviceException {
        AllowedUsers users = settings.get(AllowedUsers.SETTING);
        this.runtime = runtime;
        this.quotas = new Quotas(runtime.config, capacity);
        this.nextDump = runtime.host.nanoTime();
        this.ports = new DaemonPorts(runtime, this, devices, settings);
        this.manager = new McmManager(runtime, ports, users);
    }

    /** Admits a client, or closes its channels if the daemon is stopping or full. */
    public void admit(ClientChannels channels) {
        Account account;
        try {
            if (onStopped != null) {
                throw new DeviceException(Fault.UNAVAILABLE, "the daemon is stopping");
            }
            account = quotas.open(channels.user());
        } catch (DeviceException e) {
            runtime.count(DaemonCounter.IA_REFUSED);
            runtime.log.warning("turned away " + channels.describe() + ": " + e.getMessage());
            channels.close();
            return;
        }
        DaemonClient client = new DaemonClient(this, runtime, manager, channels, account);
        clients.add(client);
        client.start();
    }

    /** Gives each busy client one share, and polls the devices. Returns 0 if there was nothing to do. */
    public int turn() {
        int work = 0;
        for (int left = busy.size(); left > 0; left--) {
            DaemonClient client = busy.removeFirst();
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
        if (onStopped != null && !runtime.isStopped() && ports.areQuiet()) {
            finishStopping();
        }
        return work;
    }

    /** Asks clients and devices for a wake-up, or returns false if there is work already. */
    public boolean arm() {
        for (int left = busy.size(); left > 0; left--) {
            DaemonClient client = busy.removeFirst();
            client.parkPairs(true);
            if (client.staysBusy()) {
                busy.addLast(client);
            }
        }
        return busy.isEmpty() && ports.arm();
    }

    /** Closes the clients, waits briefly for their peers, frees all and runs {@code whenDone}. Thread-safe. */
    public void stop(Runnable whenDone) {
        runtime.locked(() -> {
            if (onStopped == null) {
                onStopped = whenDone;
                List.copyOf(clients).forEach(DaemonClient::close);
                linger = runtime.after(LINGER_NANOS, this::finishStopping);
            }
        });
    }

    private void finishStopping() {
        runtime.stop();
        Objects.requireNonNull(linger).cancel();
        ports.close();
        Objects.requireNonNull(onStopped).run();
    }

    /** A row for each client, listener, caller and connection. Thread-safe. */
    public List<Map<String, ?>> lists() {
        List<Map<String, ?>> rows = new ArrayList<>();
        runtime.lock.lock();
        try {
            clients.forEach(client -> client.list(rows));
            manager.listClosing(rows);
        } finally {
            runtime.lock.unlock();
        }
        return rows;
    }

    @Override
    public boolean offer(McmExchange exchange, McmExchange.Key key, Mcm request) {
        return manager.offer(exchange, key, request);
    }

    /** At debug level, dumps the lists at most once a second. */
    @Override
    public void onMiss(Mcm datagram) {
        if (runtime.log.shows(DaemonLog.CONNECTIONS) && runtime.host.nanoTime() - nextDump >= 0) {
            nextDump = runtime.host.nanoTime() + DUMP_NANOS;
            runtime.log.debug(
                    DaemonLog.CONNECTIONS,
                    () -> "no match for a " + datagram.op() + " to port "
                            + datagram.target().port() + " among " + clients.size() + " clients");
            lists().forEach(row -> runtime.log.debug(DaemonLog.CONNECTIONS, () -> "  " + row));
        }
    }

    void onBusy(DaemonClient client) {
        busy.addLast(client);
    }

    void onCompleted(DaemonQueuePair pair) {
        completed.add(pair);
    }

    void onClosed(DaemonClient client) {
        clients.remove(client);
    }

    List<DaemonClient> clients() {
        return List.copyOf(clients);
    }
}
