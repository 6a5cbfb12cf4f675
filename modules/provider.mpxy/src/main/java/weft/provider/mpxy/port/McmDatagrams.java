package weft.provider.mpxy.port;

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
    private final McmRoutes routes;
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
        this.routes = new McmRoutes(pair, runtime.host);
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
}
