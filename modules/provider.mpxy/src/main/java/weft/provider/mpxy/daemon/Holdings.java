package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.ProtectionDomain;
import weft.provider.mpxy.channel.Window;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Table;

/** All that one client holds, under its quotas. An id is looked up here and nowhere else. */
final class Holdings {
    final Table<Pair> pairs = new Table<>();
    final Table<Registration> regions = new Table<>();
    final Table<Set<Pair>> queues = new Table<>();
    final Map<Integer, Listening> listeners = new LinkedHashMap<>();

    private final Daemon daemon;
    private final Client client;
    private final Map<Port, ProtectionDomain> domains = new LinkedHashMap<>();
    private long bytes;

    Holdings(Daemon daemon, Client client) {
        this.daemon = daemon;
        this.client = client;
    }

    /** Each client has domains of its own, so that no peer of one can present a key of another. */
    ProtectionDomain domain(Port port) throws DeviceException {
        ProtectionDomain domain = domains.get(port);
        if (domain == null) {
            domain = port.adapter.createDomain();
            domains.put(port, domain);
        }
        return domain;
    }

    boolean hasRoom() {
        int objects = pairs.size() + regions.size() + queues.size() + listeners.size() + client.connections.size();
        return objects < daemon.config.get(Option.CLIENT_MAX_OBJECTS);
    }

    void requireRoom() throws DeviceException {
        if (!hasRoom()) {
            throw overQuota(Option.CLIENT_MAX_OBJECTS);
        }
    }

    /** Maps the memory that came with a request. If the request is refused, that memory is dropped. */
    Window takeWindow(long size) throws IOException {
        long room = ((long) daemon.config.get(Option.CLIENT_MAX_MEMORY_MB) << 20) - bytes;
        if (size > room || !hasRoom() || !daemon.hasRoomForWindow()) {
            client.channels.dropWindow();
            requireRoom();
            throw size > room
                    ? overQuota(Option.CLIENT_MAX_MEMORY_MB)
                    : new DeviceException(Fault.NO_RESOURCES, "the daemon has no mappings left; use fewer regions");
        }
        Window window;
        try {
            window = client.channels.takeWindow(size);
        } catch (IOException e) {
            throw new DeviceException(Fault.NO_RESOURCES, "the daemon cannot map it: " + e.getMessage(), e);
        }
        bytes += size;
        daemon.countWindows(1);
        return new Window(window.memory(), () -> {
            bytes -= size;
            daemon.countWindows(-1);
            window.release().run();
        });
    }

    private DeviceException overQuota(Option quota) {
        return new DeviceException(
                Fault.NO_RESOURCES,
                "this client has met its quota, " + quota + " " + daemon.config.get(quota)
                        + "; raise it in mpxyd.conf");
    }

    void free(Pair pair) {
        pair.close();
        pairs.remove(pair.id);
        daemon.count(Counter.QP_FREE);
    }

    void free(Registration region) {
        region.close();
        regions.remove(region.id);
        daemon.count(Counter.MR_FREE);
    }

    void free(Listening listener, Runnable whenFree) {
        listeners.remove(listener.port());
        daemon.count(Counter.LISTEN_FREE);
        listener.close(whenFree);
    }

    void close() {
        List.copyOf(listeners.values()).forEach(listener -> free(listener, () -> {}));
        List.copyOf(client.connections.values()).forEach(Connection::abort);
        pairs.all().forEach(this::free);
        queues.all().forEach(_ -> daemon.count(Counter.CQ_FREE));
        regions.all().forEach(this::free);
        domains.values().forEach(ProtectionDomain::close);
    }

    void describe(Map<String, Object> row) {
        row.put("queue_pairs", (long) pairs.size());
        row.put("regions", (long) regions.size());
        row.put("bytes", bytes);
    }
}
