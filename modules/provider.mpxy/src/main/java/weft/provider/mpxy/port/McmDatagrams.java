package weft.provider.mpxy.port;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.runtime.DaemonCounter;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.support.common.Failures;

/** A port's datagram queue pair. A datagram stays in its receive buffer until taken, outside the device's poll. */
public final class McmDatagrams implements WorkHandler {
    private static final int MOST_WAITING = 16_384;

    private final DaemonRuntime runtime;
    private final int depth;
    private final int receiveBytes;
    private final ProtectionDomain domain;
    private final MemoryRegion buffers;
    private final DatagramPair pair;
    private final McmRoutes routes = new McmRoutes();
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
    private final ArrayDeque<Datagram> waiting = new ArrayDeque<>();
    private long posted;
    private long sent;
    private boolean broken;

    /** A message, and the daemon that it comes from or goes to. */
    public record Datagram(QueuePairAddress peer, Mcm message) {}

    private record Arrival(long slot, int length, QueuePairAddress from) {}

    public McmDatagrams(DaemonRuntime runtime, DaemonPort port) throws DeviceException {
        this.runtime = runtime;
        this.depth = port.depth(Option.MCM_DEPTH);
        this.receiveBytes = DatagramPair.HEADER + port.adapter.limits().mtu();
        this.domain = port.adapter.createDomain();
        MemoryRegion allocated = null;
        try {
            allocated = domain.allocate((long) depth * (Mcm.BYTES + receiveBytes), Set.of());
            this.pair =
                    domain.createDatagramPair(new QueuePairConfig(port.queue, this, depth, depth, 0), Mcm.QUEUE_KEY);
        } catch (DeviceException e) {
            if (allocated != null) {
                allocated.close();
            }
            domain.close();
            throw e;
        }
        this.buffers = allocated;
        for (int slot = 0; slot < depth; slot++) {
            postReceive(slot);
        }
        pair.flush();
    }

    public QueuePairAddress address() {
        return pair.address();
    }

    boolean isBroken() {
        return broken;
    }

    public boolean hasInput() {
        return !arrivals.isEmpty();
    }

    boolean isQuiet() {
        return broken || (posted == sent && waiting.isEmpty());
    }

    /** Takes the oldest arrival, and returns null if it is malformed. */
    public @Nullable Datagram take() {
        Arrival arrival = arrivals.removeFirst();
        long at = receiveAt(arrival.slot()) + DatagramPair.HEADER;
        byte[] bytes = buffers.segment().asSlice(at, arrival.length()).toArray(JAVA_BYTE);
        postReceive(arrival.slot());
        pair.flush();
        runtime.count(DaemonCounter.CM_MSG_IN);
        try {
            return new Datagram(arrival.from(), Mcm.decode(ByteBuffer.wrap(bytes)));
        } catch (ProtocolException _) {
            runtime.count(DaemonCounter.CM_ERR_MALFORMED);
            return null;
        }
    }

    public void send(QueuePairAddress peer, Mcm message) {
        runtime.count(DaemonCounter.CM_MSG_OUT);
        runtime.count(DaemonCounter.of(message.op(), false));
        if (broken || waiting.size() == MOST_WAITING) {
            runtime.count(DaemonCounter.CM_ERR_DROPPED);
        } else {
            waiting.add(new Datagram(peer, message));
            sendWaiting();
        }
    }

    private void sendWaiting() {
        while (!broken
                && !waiting.isEmpty()
                && posted - sent < depth
                && routes.makeRoomFor(waiting.getFirst().peer())) {
            Datagram next = waiting.removeFirst();
            long at = posted % depth * Mcm.BYTES;
            MemorySegment.copy(next.message().encode(), 0, buffers.segment(), JAVA_BYTE, at, Mcm.BYTES);
            try {
                DatagramPair.Route route = routes.use(next.peer(), posted + 1);
                if (pair.send(
                        posted + 1, buffers.segment(), at, Mcm.BYTES, buffers.localKey(), route, Post.SIGNALLED)) {
                    posted++;
                    pair.flush();
                }
            } catch (DeviceException e) {
                runtime.count(DaemonCounter.CM_ERR_DROPPED);
                runtime.log.debug(DaemonLog.CONNECTIONS, () -> "cannot send to " + next.peer() + ": " + e.getMessage());
            }
        }
    }

    private void postReceive(long slot) {
        if (!broken) {
            pair.receive(slot, buffers.segment(), receiveAt(slot), receiveBytes, buffers.localKey());
        }
    }

    private long receiveAt(long slot) {
        return (long) depth * Mcm.BYTES + slot * receiveBytes;
    }

    void close() {
        broken = true;
        pair.close();
        routes.close();
        buffers.close();
        domain.close();
    }

    @Override
    public void onDatagram(long id, int length, long gidHigh, long gidLow, int lid, int number) {
        arrivals.add(new Arrival(id, length, new QueuePairAddress(gidHigh, gidLow, lid, number)));
    }

    @Override
    public void onSent(long id) {
        sent = id;
        sendWaiting();
    }

    @Override
    public void onSendFailed(long id, Status status) {
        onBroken(status, "");
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        onBroken(status, "");
    }

    @Override
    public void onBroken(Status status, String detail) {
        if (!broken) {
            broken = true;
            runtime.log.error("the queue pair for connection messages failed: " + Failures.clause(status, detail));
        }
    }

    /**
     * A datagram queue pair's routes to other daemons. A daemon dies unnoticed and returns under a new address, so idle
     * routes are closed whenever a new route is needed.
     */
    private final class McmRoutes {
        private static final int MOST = 1024;
        private static final long IDLE_NANOS = TimeUnit.MINUTES.toNanos(1);

        /** The least recently used comes first. */
        private final LinkedHashMap<QueuePairAddress, Use> uses = new LinkedHashMap<>();

        private record Use(DatagramPair.Route route, long send, long at) {}

        /** Returns false if the peer must wait for a route: a route cannot close while a send on it is outstanding. */
        boolean makeRoomFor(QueuePairAddress peer) {
            if (uses.containsKey(peer)) {
                return true;
            }
            while (!uses.isEmpty() && makesWay(uses.firstEntry().getValue())) {
                uses.pollFirstEntry().getValue().route().close();
            }
            return uses.size() < MOST;
        }

        private boolean makesWay(Use oldest) {
            return oldest.send() <= sent && (uses.size() == MOST || runtime.host.nanoTime() - oldest.at() > IDLE_NANOS);
        }

        /** The route for the send with that id. */
        DatagramPair.Route use(QueuePairAddress peer, long send) throws DeviceException {
            Use last = uses.get(peer);
            DatagramPair.Route route = last == null ? pair.route(peer) : last.route();
            uses.putLast(peer, new Use(route, send, runtime.host.nanoTime()));
            return route;
        }

        void close() {
            uses.values().forEach(use -> use.route().close());
            uses.clear();
        }
    }
}
