package weft.provider.mpxy.connection;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.provider.mpxy.queue.ClientResources;
import weft.provider.mpxy.queue.DaemonQueuePair;
import weft.provider.mpxy.quota.Account;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;

/** One client's listeners and connections. */
public final class ClientConnections {
    final int id;
    final Account account;

    /** The users on this host whose programs the client accepts as peers. */
    final AllowedUsers users;

    final Events events;
    final Map<Integer, McmConnection> connections = new LinkedHashMap<>();

    private final McmManager manager;
    private final Map<Integer, McmListener> listeners = new LinkedHashMap<>();

    /** The client's event channel. */
    public interface Events {
        void tell(MixEvent event);

        /** Whether the client reads its events fast enough to be offered another connection request. */
        boolean takesRequests();
    }

    public ClientConnections(McmManager manager, int id, Account account, AllowedUsers users, Events events) {
        this.manager = manager;
        this.id = id;
        this.account = account;
        this.users = users;
        this.events = events;
    }

    /** Returns the new listener's port. */
    public int listen(InetSocketAddress local, List<String> devices, int backlog) throws IOException {
        McmListener listener = new McmListener(manager, this, local, devices, backlog);
        listeners.put(listener.port(), listener);
        manager.runtime.count(DaemonCounter.LISTEN_CREATE);
        return listener.port();
    }

    public void stopListening(int port, Runnable whenFree) throws DeviceException {
        close(ClientResources.own(listeners.get(port), "listener", port), whenFree);
    }

    private void close(McmListener listener, Runnable whenFree) {
        listeners.remove(listener.port());
        manager.runtime.count(DaemonCounter.LISTEN_FREE);
        listener.close(whenFree);
    }

    /** Begins an outgoing connection, and returns its id. */
    public int lookUp(String device, InetSocketAddress remote) throws IOException {
        return McmLookup.start(manager, this, device, remote).id;
    }

    /** Returns false if the connection has just ended, in which case its last event is on the way to the client. */
    public boolean onOperation(int connectionId, MixOp op, @Nullable DaemonQueuePair pair, Mcm content)
            throws IOException {
        McmConnection connection = connections.get(connectionId);
        if (connection != null) {
            connection.onOperation(op, pair, content);
        }
        return connection != null;
    }

    public void close() {
        List.copyOf(listeners.values()).forEach(listener -> close(listener, () -> {}));
        List.copyOf(connections.values()).forEach(McmConnection::abort);
    }

    public void list(List<Map<String, ?>> rows) {
        listeners.values().forEach(listener -> listener.list(rows));
        connections.values().forEach(connection -> rows.add(connection.describe()));
    }

    /** Begins a row of the daemon's lists. */
    public static Map<String, Object> row(int client, String what) {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("client", (long) client);
        row.put("what", what);
        return row;
    }
}
