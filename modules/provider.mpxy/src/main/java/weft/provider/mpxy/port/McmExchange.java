package weft.provider.mpxy.port;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.runtime.McmRetries;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixStatus;

/**
 * Matches a port's datagrams with connections and listeners. Both indexes span all clients, so the result cannot depend
 * on the order or the number of clients.
 */
public final class McmExchange {
    private static final int MOST_ENDED = 16_384;

    public final DaemonPort port;

    private final DaemonRuntime runtime;
    private final Unmatched unmatched;
    final McmDatagrams datagrams;
    private final Map<Key, Receiver> live = new LinkedHashMap<>();
    private final LinkedHashMap<Key, Ended> ended = new LinkedHashMap<>();

    /** Identifies a datagram's connection. RoCE has no LIDs, so the peer's GID counts too. */
    public record Key(QueuePairAddress daemon, Mcm.End local, Mcm.End remote) {}

    /** Remembers an ended connection, so that a late copy of its request is not taken for a new request. */
    private record Ended(long since, @Nullable Mcm rejection) {}

    /** A connection, which takes the datagrams that match its key. */
    public interface Receiver {
        void onDatagram(Mcm message);

        /** Ends the connection without telling the peer. */
        void fail(MixStatus status, String why);
    }

    /** Takes the datagrams that match no connection. */
    public interface Unmatched {
        /** Hands a connection request to its listener, or returns false if there is none. */
        boolean offer(McmExchange exchange, Key key, Mcm request);

        void onMiss(Mcm datagram);
    }

    McmExchange(DaemonRuntime runtime, DaemonPort port, Unmatched unmatched) throws DeviceException {
        this.unmatched = unmatched;
        this.runtime = runtime;
        this.port = port;
        this.datagrams = new McmDatagrams(runtime, port);
    }

    public QueuePairAddress address() {
        return datagrams.address();
    }

    boolean isQuiet() {
        return live.isEmpty() && datagrams.isQuiet();
    }

    public void send(Key key, Mcm content) {
        datagrams.send(key.daemon(), content.between(key.local(), key.remote()));
    }

    public void add(Key key, Receiver connection) {
        live.put(key, connection);
    }

    public void retire(Key key, @Nullable Mcm rejection) {
        long now = runtime.host.nanoTime();
        long span = McmRetries.of(Mcm.Op.REQ, runtime.config).spanNanos();
        live.remove(key);
        ended.put(key, new Ended(now, rejection));
        while (ended.size() > MOST_ENDED || now - ended.firstEntry().getValue().since() > span) {
            ended.pollFirstEntry();
        }
    }

    /** Handles a bounded number of datagrams, and returns their count. */
    int serve() {
        int count = 0;
        while (datagrams.hasInput() && count < runtime.config.get(Option.MCM_WC_MAX)) {
            count++;
            McmDatagrams.Datagram datagram = datagrams.take();
            if (datagram != null) {
                match(datagram.peer(), datagram.message());
            }
        }
        return count;
    }

    private void match(QueuePairAddress from, Mcm message) {
        runtime.count(DaemonCounter.of(message.op(), true));
        Key key = new Key(from, message.target(), message.source());
        Receiver connection = live.get(key);
        Ended earlier = ended.get(key);
        if (connection != null) {
            connection.onDatagram(message);
        } else if (earlier != null) {
            onLate(key, message, earlier.rejection());
        } else if (message.op() != Mcm.Op.REQ
                || message.target().datagramPair() != address().number()
                || !unmatched.offer(this, key, message)) {
            runtime.count(DaemonCounter.CM_ERR_NO_MATCH);
            unmatched.onMiss(message);
            answerStranger(key, message);
        }
    }

    private void onLate(Key key, Mcm message, @Nullable Mcm rejection) {
        switch (message.op()) {
            case REQ -> {
                runtime.count(DaemonCounter.CM_ERR_REQ_DUP);
                if (rejection != null) {
                    send(key, rejection);
                }
            }
            case DREQ -> {
                runtime.count(DaemonCounter.CM_ERR_DREQ_DUP);
                answerStranger(key, message);
            }
            default -> answerStranger(key, message);
        }
    }

    private void answerStranger(Key key, Mcm message) {
        switch (message.op()) {
            case REQ -> send(key, CloseReason.NO_LISTENER.in(Mcm.Op.REJ_CM));
            case REP -> send(key, CloseReason.ABORTED.in(Mcm.Op.REJ_CM));
            case DREQ -> send(key, Mcm.of(Mcm.Op.DREP));
            case DREP -> runtime.count(DaemonCounter.CM_ERR_DREP_DUP);
            default -> runtime.count(DaemonCounter.CM_ERR_UNEXPECTED_MSG);
        }
    }

    void close() {
        List.copyOf(live.values()).forEach(it -> it.fail(MixStatus.EFAULT, "the daemon's adapter failed"));
        datagrams.close();
    }
}
