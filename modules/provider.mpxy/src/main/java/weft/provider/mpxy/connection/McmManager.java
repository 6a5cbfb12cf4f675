package weft.provider.mpxy.connection;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.device.AllowedUsers;
import weft.provider.mpxy.port.DaemonPorts;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.Mcm;

/** The connection state that spans clients: the listeners by port, and the connections that are still closing. */
public final class McmManager {
    final DaemonRuntime runtime;
    public final DaemonPorts ports;

    /** The users whose daemons this daemon trusts. */
    final AllowedUsers users;

    final Map<Integer, McmListener> listeners = new HashMap<>();

    /** The connections that their clients have left, and whose peers have not yet confirmed the end. */
    final Map<Integer, McmConnection> closing = new LinkedHashMap<>();

    public McmManager(DaemonRuntime runtime, DaemonPorts ports, AllowedUsers users) {
        this.runtime = runtime;
        this.ports = ports;
        this.users = users;
    }

    /** Hands a connection request to its listener, or returns false if there is none. */
    public boolean offer(McmExchange exchange, McmExchange.Key key, Mcm request) {
        McmListener listener = listeners.get(request.target().port());
        if (listener == null || !listener.serves(exchange.port)) {
            return false;
        }
        listener.onRequest(exchange, key, request);
        return true;
    }

    public void listClosing(List<Map<String, ?>> rows) {
        closing.values().forEach(connection -> rows.add(connection.describe()));
    }
}
