package weft.provider.mpxy;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRings;

/** One of the daemon's ports. A client has one protection domain on each port, so this is the domain too. */
final class ProxyAdapter implements Adapter, ProtectionDomain {
    private final Proxy proxy;
    private final int port;
    private final int receiveDepth;
    private final Limits limits;

    private record SharedRegion(
            MemorySegment segment, long address, int localKey, int remoteKey, Runnable deregister, Runnable unmap)
            implements MemoryRegion {
        @Override
        public void invalidate() {
            deregister.run();
        }

        @Override
        public void close() {
            deregister.run();
            unmap.run();
        }
    }

    ProxyAdapter(Proxy proxy, ByteBuffer description) {
        this.proxy = proxy;
        this.port = description.getInt(Mix.ID_AT);
        this.receiveDepth = description.getInt(12);
        this.limits = new Limits(
                description.getInt(8),
                Mix.LARGEST_INLINE,
                description.getInt(16),
                Mcm.BYTES,
                1,
                Mcm.MOST_DATA,
                Mcm.MOST_DATA,
                false,
                description.getInt(20) != 0,
                false);
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public ProtectionDomain createDomain() {
        return this;
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException {
        int id = proxy.call(Mix.request(MixOp.CQ_CREATE, 0)).getInt(Mix.ID_AT);
        return new ProxyQueue(proxy, id, wakeUp);
    }

    @Override
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        Proxy.Shared shared = proxy.share(size, regionRequest(size, access, 0, 0));
        MemorySegment memory = shared.window().memory();
        MemoryRegion region = region(memory, shared.answer(), shared.window().release());
        proxy.regions().addAllocation(region.localKey(), memory);
        return region;
    }

    /** Takes only memory that one of the daemon's ports allocated, since the daemon can reach no other. */
    @Override
    public MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        int holder = proxy.regions().allocationOf(memory);
        if (holder == 0) {
            throw new DeviceException(Fault.UNAVAILABLE, "the daemon reaches only memory from Fabric.allocate");
        }
        long offset = memory.address() - proxy.regions().address(holder);
        return region(memory, proxy.call(regionRequest(memory.byteSize(), access, holder, offset)), () -> {});
    }

    private ByteBuffer regionRequest(long size, Set<Access> access, int partOf, long offset) {
        int rights = (access.contains(Access.REMOTE_WRITE) ? Mix.REMOTE_WRITE : 0)
                | (access.contains(Access.REMOTE_READ) ? Mix.REMOTE_READ : 0);
        return Mix.request(MixOp.MR_CREATE, port)
                .putLong(8, size)
                .putInt(16, rights)
                .putInt(20, partOf)
                .putLong(24, offset);
    }

    private MemoryRegion region(MemorySegment memory, ByteBuffer answer, Runnable unmap) {
        int id = answer.getInt(Mix.ID_AT);
        proxy.regions().put(id, memory.address());
        Runnable deregister = () -> {
            proxy.regions().remove(id);
            proxy.tell(Mix.request(MixOp.MR_FREE, id));
        };
        return new SharedRegion(memory, answer.getLong(8), id, answer.getInt(16), once(deregister), once(unmap));
    }

    private static Runnable once(Runnable action) {
        AtomicBoolean done = new AtomicBoolean();
        return () -> {
            if (done.compareAndSet(false, true)) {
                action.run();
            }
        };
    }

    @Override
    public ReliablePair createReliablePair(QueuePairConfig config) throws DeviceException {
        ProxyQueue queue = (ProxyQueue) config.queue();
        int sends = Math.clamp(config.sendDepth(), 1, limits.queueDepth());
        int receives = Math.clamp(config.receiveDepth(), 1, receiveDepth);
        Proxy.Shared shared = proxy.share(
                MixRings.bytes(sends, receives),
                Mix.request(MixOp.QP_CREATE, port)
                        .putInt(8, queue.id)
                        .putInt(12, sends)
                        .putInt(16, receives));
        MixRings rings = new MixRings(shared.window().memory(), sends, receives);
        ProxyPair pair = new ProxyPair(proxy, queue, config.handler(), shared, rings);
        proxy.add(pair);
        queue.activate(pair);
        return pair;
    }

    @Override
    public DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) {
        throw new UnsupportedOperationException("mpxy has no datagrams");
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) {
        throw new UnsupportedOperationException("mpxy has no shared receives");
    }

    @Override
    public void close() {}
}
