package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_QPT_UD;
import static weft.device.verbs.generated.Rdma.IBV_WC_GRH;
import static weft.device.verbs.generated.Rdma.IBV_WR_SEND;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_ah_attr;
import weft.device.verbs.library.RoutingHeader;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsGid;
import weft.device.verbs.library.WorkCompletions;

/** An unreliable datagram queue pair. It remembers its receives' buffers, because the sender's GID arrives in them. */
final class VerbsDatagramPair extends VerbsPair implements DatagramPair {
    private final int queueKey;
    private final MemorySegment[] buffers;
    private final long[] offsets;

    VerbsDatagramPair(VerbsDomain domain, QueuePairConfig config, int queueKey) throws DeviceException {
        super(domain, config, IBV_QPT_UD());
        this.queueKey = queueKey;
        buffers = new MemorySegment[Integer.highestOneBit(Math.max(receives.depth, 1)) * 2];
        offsets = new long[buffers.length];
        Arrays.fill(buffers, MemorySegment.NULL);
        try {
            nativePair.startDatagrams(queueKey);
        } catch (DeviceException e) {
            close();
            throw e;
        }
    }

    @Override
    public Route route(QueuePairAddress peer) throws DeviceException {
        return domain.lifetime.derive(() -> new AddressHandle(domain, peer));
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        int slot = receives.nextSequence() & (buffers.length - 1);
        buffers[slot] = buffer;
        offsets[slot] = offset;
        return super.receive(id, buffer, offset, length, localKey);
    }

    @Override
    public boolean send(long id, MemorySegment source, long offset, int length, int localKey, Route route, int flags) {
        if (!(route instanceof AddressHandle target) || !target.domain.equals(domain) || target.closed.get()) {
            throw new IllegalArgumentException("the route is closed, or belongs to another protection domain");
        }
        SendBatch request = begin(source, offset, length, localKey, flags);
        if (request == null) {
            return false;
        }
        request.destination(target.handle.address(), target.number, queueKey);
        return length <= adapter.limits().mtu()
                ? commit(id, IBV_WR_SEND(), flags, 0, 0)
                : commitFailing(id, Status.LOCAL_LENGTH);
    }

    @Override
    void onOwnReceive(WorkCompletions completion) {
        int slot = receives.oldestSequence() & (buffers.length - 1);
        MemorySegment buffer = buffers[slot];
        buffers[slot] = MemorySegment.NULL;
        onReceive(receives.takeOldest(), buffer, offsets[slot], completion);
    }

    @Override
    void onReceive(long id, MemorySegment buffer, long offset, WorkCompletions completion) {
        long high = 0;
        long low = 0;
        if (completion.has(IBV_WC_GRH())) {
            try {
                high = RoutingHeader.sourceHigh(buffer, offset);
                low = RoutingHeader.sourceLow(buffer, offset);
            } catch (IllegalStateException | IndexOutOfBoundsException | WrongThreadException _) {
                failReceive(id, Status.LOCAL_PROTECTION);
                return;
            }
        }
        int lid = address().lid() == 0 ? 0 : completion.sourceLid(); // Ethernet leaves other things in that field.
        handler.onDatagram(id, completion.length() - HEADER, high, low, lid, completion.sourceNumber());
    }

    private static final class AddressHandle implements Route {
        final VerbsDomain domain;
        final MemorySegment handle;
        final int number;
        final AtomicBoolean closed = new AtomicBoolean();

        AddressHandle(VerbsDomain domain, QueuePairAddress peer) throws DeviceException {
            this.domain = domain;
            number = peer.number();
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment path = ibv_ah_attr.allocate(arena);
                domain.adapter.describePath(path, peer, true);
                String attempt = "find a route to " + new VerbsGid(peer.gidHigh(), peer.gidLow());
                handle = VerbsCall.CREATE_AH.create(attempt, domain.handle, path);
            }
        }

        @Override
        public void close() {
            if (!closed.getAndSet(true)) {
                Rdma.ibv_destroy_ah(handle);
                domain.lifetime.release();
            }
        }
    }
}
