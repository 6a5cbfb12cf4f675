package weft.device.shm;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;

/**
 * Routes incoming calls to the queue pairs that connect by exchanged addresses, over one socket per device.
 * Thread-safe.
 */
final class Switchboard implements Link.Events {
    /** A pair has one peer, but a few more callers may wait, as after the peer has restarted. */
    private static final int CALLERS_PER_PAIR = 4;

    private final ShmSockets sockets;
    private final Map<Integer, Line> lines = new HashMap<>();
    private @Nullable Acceptor acceptor;

    private record Line(ShmReliablePair pair, List<Caller> callers) {}

    private record Caller(Link link, QueuePairAddress address, boolean knocks) {}

    Switchboard(ShmSockets sockets) {
        this.sockets = sockets;
    }

    static String name(QueuePairAddress address) {
        return "device-" + HexFormat.of().toHexDigits(address.gidLow());
    }

    static int compare(QueuePairAddress a, QueuePairAddress b) {
        return a.gidLow() != b.gidLow()
                ? Long.compare(a.gidLow(), b.gidLow())
                : Integer.compare(a.number(), b.number());
    }

    synchronized ShmReliablePair createPair(RegionTable regions, QueuePairConfig config) throws DeviceException {
        QueuePairAddress address;
        do {
            address = sockets.nextAddress();
        } while (lines.containsKey(address.number()));
        ShmReliablePair pair = new ShmReliablePair(sockets, regions, config, address, this);
        if (acceptor == null) {
            acceptor = Acceptor.open(sockets, name(address), this);
            if (acceptor == null) {
                throw new DeviceException(Fault.ADDRESS_IN_USE, "another process holds this device's socket name");
            }
        }
        lines.put(address.number(), new Line(pair, new ArrayList<>(1)));
        return pair;
    }

    @Override
    public void onGreeting(Link link, Message greeting) {
        Message.Pairs pairs = greeting.pairs;
        Line line;
        synchronized (this) {
            line = pairs == null ? null : lines.get(pairs.callee());
            if (line != null && pairs != null) {
                line.callers.removeIf(caller -> caller.link.ending() != null);
                if (line.callers.size() == CALLERS_PER_PAIR) {
                    line.callers.removeFirst().link.close();
                }
                line.callers.add(new Caller(link, pairs.caller(), greeting.type == Message.Type.KNOCK));
            }
        }
        if (line == null) {
            link.close();
        } else if (greeting.type == Message.Type.CALL) {
            line.pair.ring();
        }
    }

    /** Hands over the call from this peer, if it has come. */
    synchronized @Nullable Link takeCall(ShmReliablePair pair, QueuePairAddress peer) {
        Line line = lines.get(pair.address().number());
        if (line != null) {
            for (Caller caller : line.callers) {
                if (!caller.knocks && compare(caller.address, peer) == 0) {
                    line.callers.remove(caller);
                    return caller.link;
                }
            }
        }
        return null;
    }

    synchronized void remove(ShmReliablePair pair) {
        Line line = lines.remove(pair.address().number());
        if (line != null) {
            line.callers.forEach(caller -> caller.link.close());
        }
    }

    synchronized void close() {
        if (acceptor != null) {
            acceptor.close();
        }
    }
}
