package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DatagramPair;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.sim.world.SimResource;

/** An unreliable datagram queue pair. */
final class SimDatagramPair extends SimPair implements DatagramPair {
    private static final byte ROUTING_HEADER_FILL = 0x60;

    private final int queueKey;
    private long lastSentAt;
    private long dropped;

    SimDatagramPair(SimDomain domain, QueuePairConfig config, int queueKey) {
        super(domain, config);
        this.queueKey = queueKey;
    }

    private final class SimRoute implements Route, SimResource {
        private final QueuePairAddress peer;
        private boolean open = true;

        SimRoute(QueuePairAddress peer) {
            this.peer = peer;
            domain.users++;
            machine.opened(this);
        }

        @Override
        public void close() {
            if (machine.closed(this)) {
                open = false;
                domain.users--;
            }
        }

        @Override
        public String toString() {
            return machine + " route to pair " + peer.number();
        }
    }

    @Override
    public Route route(QueuePairAddress peer) {
        return new SimRoute(peer);
    }

    @Override
    public boolean send(long id, MemorySegment source, long offset, int length, int localKey, Route route, int flags) {
        if (!(route instanceof SimRoute own) || !own.open) {
            throw world.breach(this + " was given a closed or foreign route");
        }
        SimWorkRequest work = new SimWorkRequest(Kind.SEND, new SimBuffer(id, source, offset, length, localKey), flags);
        work.destination = own.peer;
        return post(work);
    }

    @Override
    public long dropped() {
        return machine.model.hardware() ? 0 : dropped;
    }

    @Override
    void start(SimWorkRequest work) {
        lastSentAt = Math.max(lastSentAt, world.now() + machine.network.latency());
        world.at(lastSentAt, () -> {
            if (working()) {
                finish(transmit(work));
            }
        });
    }

    private @Nullable Status transmit(SimWorkRequest work) {
        if (work.buffer.length() > domain.device.limits().mtu()) {
            return Status.LOCAL_LENGTH;
        }
        MemorySegment source = source(work);
        if (source == null) {
            return Status.LOCAL_PROTECTION;
        }
        if (machine.network.pair(Objects.requireNonNull(work.destination)) instanceof SimDatagramPair target
                && target.queueKey == queueKey) {
            MemorySegment bytes = SimWorkRequest.copyOf(source);
            machine.network.sendDatagram(machine, target.machine, () -> target.onDatagram(address, bytes));
        }
        return null;
    }

    private void onDatagram(QueuePairAddress from, MemorySegment bytes) {
        int length = (int) bytes.byteSize();
        boolean taken = working() && receives.ready();
        world.log(() -> this + (taken ? " takes" : " drops") + " a datagram of " + length + " bytes");
        if (!taken) {
            dropped++;
            return;
        }
        SimBuffer receive = receives.take();
        MemorySegment memory = receives.domain.local(receive, true);
        if (memory == null || HEADER + length > receive.length()) {
            receiveFailed(receive.id(), memory == null ? Status.LOCAL_PROTECTION : Status.LOCAL_LENGTH);
            if (memory == null || machine.model.hardware()) {
                enterErrorState();
            }
            return;
        }
        memory.asSlice(0, HEADER).fill(ROUTING_HEADER_FILL);
        memory.asSlice(HEADER).copyFrom(bytes);
        received(told ->
                told.onDatagram(receive.id(), length, from.gidHigh(), from.gidLow(), from.lid(), from.number()));
    }

    @Override
    void onStopped() {}
}
