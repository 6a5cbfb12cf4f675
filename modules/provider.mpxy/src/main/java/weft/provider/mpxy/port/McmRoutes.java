package weft.provider.mpxy.port;

import java.util.LinkedHashMap;
import java.util.concurrent.TimeUnit;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.QueuePairAddress;

/**
 * A datagram queue pair's routes to other daemons. A daemon dies unnoticed and returns under a new address, so idle
 * routes are closed whenever a new route is needed.
 */
final class McmRoutes {
    private static final int MOST = 1024;
    private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final DatagramPair pair;
    private final Host host;

    /** The least recently used comes first. */
    private final LinkedHashMap<QueuePairAddress, Use> uses = new LinkedHashMap<>();

    private record Use(DatagramPair.Route route, long send, long at) {}

    McmRoutes(DatagramPair pair, Host host) {
        this.pair = pair;
        this.host = host;
    }

    /**
     * Returns false if the peer must wait for a route: a route cannot close while a send on it is outstanding.
     *
     * @param sent the id of the last send that has completed
     */
    boolean makeRoomFor(QueuePairAddress peer, long sent) {
        if (uses.containsKey(peer)) {
            return true;
        }
        while (!uses.isEmpty() && makesWay(uses.firstEntry().getValue(), sent)) {
            uses.pollFirstEntry().getValue().route().close();
        }
        return uses.size() < MOST;
    }

    private boolean makesWay(Use oldest, long sent) {
        return oldest.send() <= sent && (uses.size() == MOST || host.nanoTime() - oldest.at() > IDLE_NANOS);
    }

    /** The route for the send with that id. */
    DatagramPair.Route use(QueuePairAddress peer, long send) throws DeviceException {
        Use last = uses.get(peer);
        DatagramPair.Route route = last == null ? pair.route(peer) : last.route();
        uses.putLast(peer, new Use(route, send, host.nanoTime()));
        return route;
    }

    void close() {
        uses.values().forEach(use -> use.route().close());
        uses.clear();
    }
}
