package weft.provider.mpxy.daemon;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixStatus;
import weft.provider.mpxy.wire.Parting;

/**
 * Matches a port's datagrams with connections and listeners. Both indexes span all clients, so no verdict can depend on
 * which client is asked first, or on there being any.
 */
final class Exchange {
    private static final int MOST_ENDED = 16_384;

    final Port port;

    private final Daemon daemon;
    private final Datagrams datagrams;
    private final Map<Key, Connection> live = new LinkedHashMap<>();
    private final LinkedHashMap<Key, Ended> ended = new LinkedHashMap<>();

    /** What a datagram must equal to belong to a connection. RoCE has no LIDs, so the peer's GID counts too. */
    record Key(QueuePairAddress daemon, Mcm.End local, Mcm.End remote) {}

    /** What is kept of a connection, so that a late request does not pass for a new one. */
    private record Ended(long since, @Nullable Mcm rejection) {}

    Exchange(Daemon daemon, Port port) throws DeviceException {
        this.daemon = daemon;
        this.port = port;
        this.datagrams = new Datagrams(daemon, port);
    }

    QueuePairAddress address() {
        return datagrams.address();
    }

    boolean isBroken() {
        return datagrams.isBroken();
    }

    boolean hasInput() {
        return datagrams.hasInput();
    }

    boolean isQuiet() {
        return live.isEmpty() && datagrams.isQuiet();
    }

    void send(Key key, Mcm content) {
        datagrams.send(key.daemon(), content.between(key.local(), key.remote()));
    }

    void add(Key key, Connection connection) {
        live.put(key, connection);
    }

    void retire(Key key, @Nullable Mcm rejection) {
        long now = daemon.host.nanoTime();
        long span = Retries.of(Mcm.Op.REQ, daemon.config).spanNanos();
        live.remove(key);
        ended.put(key, new Ended(now, rejection));
        while (ended.size() > MOST_ENDED || now - ended.firstEntry().getValue().since() > span) {
            ended.pollFirstEntry();
        }
    }

    /** Handles a bounded number of arrivals, and returns it. */
    int serve() {
        int count = 0;
        while (datagrams.hasInput() && count < daemon.config.get(Option.MCM_WC_MAX)) {
            count++;
            Datagrams.Datagram datagram = datagrams.take();
            if (datagram != null) {
                match(datagram.peer(), datagram.message());
            }
        }
        return count;
    }

    private void match(QueuePairAddress from, Mcm message) {
        daemon.count(Counter.of(message.op(), true));
        Key key = new Key(from, message.target(), message.source());
        Connection connection = live.get(key);
        Ended earlier = ended.get(key);
        if (connection != null) {
            connection.onDatagram(message);
        } else if (earlier != null) {
            onLate(key, message, earlier.rejection());
        } else if (message.op() != Mcm.Op.REQ || !offer(key, message)) {
            daemon.onMiss(message);
            answerStranger(key, message);
        }
    }

    private boolean offer(Key key, Mcm request) {
        Listening listener = daemon.listeners.get(request.target().port());
        if (listener == null
                || !listener.serves(port)
                || request.target().datagramPair() != address().number()) {
            return false;
        }
        listener.onRequest(this, key, request);
        return true;
    }

    private void onLate(Key key, Mcm message, @Nullable Mcm rejection) {
        switch (message.op()) {
            case REQ -> {
                daemon.count(Counter.CM_ERR_REQ_DUP);
                if (rejection != null) {
                    send(key, rejection);
                }
            }
            case DREQ -> {
                daemon.count(Counter.CM_ERR_DREQ_DUP);
                answerStranger(key, message);
            }
            default -> answerStranger(key, message);
        }
    }

    private void answerStranger(Key key, Mcm message) {
        switch (message.op()) {
            case REQ -> send(key, Parting.NO_LISTENER.in(Mcm.Op.REJ_CM));
            case REP -> send(key, Parting.ABORTED.in(Mcm.Op.REJ_CM));
            case DREQ -> send(key, Mcm.of(Mcm.Op.DREP));
            case DREP -> daemon.count(Counter.CM_ERR_DREP_DUP);
            default -> daemon.count(Counter.CM_ERR_UNEXPECTED_MSG);
        }
    }

    void close() {
        List.copyOf(live.values()).forEach(it -> it.fail(MixStatus.EFAULT, "the daemon's adapter failed"));
        datagrams.close();
    }
}
