package weft.device.shm.reliable;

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
import weft.device.shm.link.ShmAcceptor;
import weft.device.shm.link.ShmLink;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.RegionTable;

/**
 * Routes incoming calls to the queue pairs that connect by exchanged addresses, over one socket per device.
 * Thread-safe.
 */
public final class CallRouter implements ShmLink.Events {
    /** A pair has one peer, but a few more callers may wait, as after the peer has restarted. */
    private static final int CALLERS_PER_PAIR = 4;

    private final ShmSockets sockets;
    private final Map<Integer, Callee> callees = new HashMap<>();
    private @Nullable ShmAcceptor acceptor;

    private record Callee(ShmReliablePair pair, List<Caller> callers) {}

    private record Caller(ShmLink link, QueuePairAddress address, boolean knocks) {}

    public CallRouter(ShmSockets sockets) {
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

    public synchronized ShmReliablePair createPair(RegionTable regions, QueuePairConfig config) throws DeviceException {
        QueuePairAddress address;
        do {
            address = sockets.nextAddress();
        } while (callees.containsKey(address.number()));
        ShmReliablePair pair = new ShmReliablePair(sockets, regions, config, address, this);
        if (acceptor == null) {
            acceptor = ShmAcceptor.open(sockets, name(address), this);
            if (acceptor == null) {
                throw new DeviceException(Fault.ADDRESS_IN_USE, "another process holds this device's socket name");
            }
        }
        callees.put(address.number(), new Callee(pair, new ArrayList<>(1)));
        return pair;
    }

    @Override
    public void onGreeting(ShmLink link, ShmMessage greeting) {
        ShmMessage.Pairs pairs = greeting.pairs;
        Callee callee;
        synchronized (this) {
            callee = pairs == null ? null : callees.get(pairs.callee());
            if (callee != null && pairs != null) {
                callee.callers.removeIf(caller -> caller.link.ending() != null);
                if (callee.callers.size() == CALLERS_PER_PAIR) {
                    callee.callers.removeFirst().link.close();
                }
                callee.callers.add(new Caller(link, pairs.caller(), greeting.type == ShmMessage.Type.KNOCK));
            }
        }
        if (callee == null) {
            link.close();
        } else if (greeting.type == ShmMessage.Type.CALL) {
            callee.pair.requestPoll();
        }
    }

    /** Hands over the call from this peer, if it has come. */
    synchronized @Nullable ShmLink takeCall(ShmReliablePair pair, QueuePairAddress peer) {
        Callee callee = callees.get(pair.address().number());
        if (callee != null) {
            for (Caller caller : callee.callers) {
                if (!caller.knocks && compare(caller.address, peer) == 0) {
                    callee.callers.remove(caller);
                    return caller.link;
                }
            }
        }
        return null;
    }

    synchronized void remove(ShmReliablePair pair) {
        Callee callee = callees.remove(pair.address().number());
        if (callee != null) {
            callee.callers.forEach(caller -> caller.link.close());
        }
    }

    public synchronized void close() {
        if (acceptor != null) {
            acceptor.close();
        }
    }
}
