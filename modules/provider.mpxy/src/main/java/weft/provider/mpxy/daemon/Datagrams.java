package weft.provider.mpxy.daemon;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Set;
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
import weft.provider.mpxy.wire.Mcm;
import weft.provider.support.common.Failures;

/** A port's datagram queue pair. What arrives waits in its receive until it is taken, outside the device's poll. */
final class Datagrams implements WorkHandler {
    private static final int MOST_WAITING = 16_384;

    private final Daemon daemon;
    private final int depth;
    private final int receiveBytes;
    private final ProtectionDomain domain;
    private final MemoryRegion buffers;
    private final DatagramPair pair;
    private final Routes routes;
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
    private final ArrayDeque<Datagram> waiting = new ArrayDeque<>();
    private long posted;
    private long sent;
    private boolean broken;

    /** A message, and the daemon that it comes from or goes to. */
    record Datagram(QueuePairAddress peer, Mcm message) {}

    private record Arrival(long slot, int length, QueuePairAddress from) {}

    Datagrams(Daemon daemon, Port port) throws DeviceException {
        this.daemon = daemon;
        this.depth = Math.min(
                daemon.config.get(Option.MCM_DEPTH), port.adapter.limits().queueDepth());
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
        this.routes = new Routes(pair, daemon.host);
        for (int slot = 0; slot < depth; slot++) {
            postReceive(slot);
        }
        pair.flush();
    }

    QueuePairAddress address() {
        return pair.address();
    }

    boolean isBroken() {
        return broken;
    }

    boolean hasInput() {
        return !arrivals.isEmpty();
    }

    boolean isQuiet() {
        return broken || (posted == sent && waiting.isEmpty());
    }

    /** Takes the oldest arrival, and returns null if it is malformed. */
    @Nullable
    Datagram take() {
        Arrival arrival = arrivals.removeFirst();
        long at = receiveAt(arrival.slot()) + DatagramPair.HEADER;
        byte[] bytes = buffers.segment().asSlice(at, arrival.length()).toArray(JAVA_BYTE);
        postReceive(arrival.slot());
        pair.flush();
        daemon.count(Counter.CM_MSG_IN);
        try {
            return new Datagram(arrival.from(), Mcm.decode(ByteBuffer.wrap(bytes)));
        } catch (ProtocolException _) {
            daemon.count(Counter.CM_ERR_MALFORMED);
            return null;
        }
    }

    void send(QueuePairAddress peer, Mcm message) {
        daemon.count(Counter.CM_MSG_OUT);
        daemon.count(Counter.of(message.op(), false));
        if (broken || waiting.size() == MOST_WAITING) {
            daemon.count(Counter.CM_ERR_DROPPED);
        } else {
            waiting.add(new Datagram(peer, message));
            sendWaiting();
        }
    }

    private void sendWaiting() {
        while (!broken
                && !waiting.isEmpty()
                && posted - sent < depth
                && routes.makeRoomFor(waiting.getFirst().peer(), sent)) {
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
                daemon.count(Counter.CM_ERR_DROPPED);
                daemon.log.debug(Log.CONNECTIONS, () -> "cannot send to " + next.peer() + ": " + e.getMessage());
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
            daemon.log.error("the queue pair for connection messages failed: " + Failures.clause(status, detail));
        }
    }
}
