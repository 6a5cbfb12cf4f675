package weft.provider.mpxy.connection;

import java.util.Map;
import weft.device.PathOptions;
import weft.device.QueuePairAddress;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.port.McmExchange;
import weft.provider.mpxy.wire.Mcm;

/** The route from a connection to its peer's daemon, and the path options that the two negotiate. */
record McmPath(McmExchange exchange, McmExchange.Key key) {
    private static final int MOST_READS = 16;
    private static final int RETRIES = 7;

    DaemonPort port() {
        return exchange.port;
    }

    void send(Mcm content) {
        exchange.send(key, content);
    }

    /** Builds a request with this side's limits, or a reply with limits that also suit the peer's request. */
    Mcm offer(Mcm.Op op, Mcm content, QueuePairAddress pair, Mcm received) {
        int mtu = op == Mcm.Op.REQ ? port().adapter.limits().mtu() : mtu(received);
        return Mcm.of(op, content.stream(), content.data()).offering(pair, mtu, reads());
    }

    PathOptions options(Mcm received) {
        return new PathOptions(
                mtu(received), reads(), Math.min(reads(), received.reads()), RETRIES, PathOptions.FOR_EVER);
    }

    private int mtu(Mcm received) {
        return Math.min(port().adapter.limits().mtu(), received.mtu());
    }

    private int reads() {
        return Math.min(port().adapter.limits().reads(), MOST_READS);
    }

    void describe(Map<String, Object> row) {
        QueuePairAddress peer = key.daemon();
        row.put("device", port().device);
        row.put("peer_daemon", "%016x%016x/%d/%d".formatted(peer.gidHigh(), peer.gidLow(), peer.lid(), peer.number()));
    }
}
