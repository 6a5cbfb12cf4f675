package weft.device.verbs.adapter;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Feature;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;

/** A protection domain. */
public final class VerbsDomain implements ProtectionDomain {
    public final VerbsAdapter adapter;
    final MemorySegment handle;
    final NativeLifetime lifetime = new NativeLifetime("the protection domain", this::destroy);

    VerbsDomain(VerbsAdapter adapter) throws DeviceException {
        this.adapter = adapter;
        handle = VerbsCall.ALLOC_PD.create("create a protection domain on " + adapter, adapter.context.handle);
    }

    @Override
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        return lifetime.derive(() -> VerbsRegion.allocate(this, size, access));
    }

    @Override
    public MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        return lifetime.derive(() -> VerbsRegion.register(this, memory, access));
    }

    @Override
    public ReliablePair createReliablePair(QueuePairConfig config) throws DeviceException {
        adapter.require(Feature.EXCHANGED_ADDRESSES, "connect from exchanged addresses, as scm and mpxy do");
        return new VerbsReliablePair(this, config);
    }

    @Override
    public DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) throws DeviceException {
        adapter.require(Feature.DATAGRAMS, "send datagrams");
        return new VerbsDatagramPair(this, config, queueKey);
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) throws DeviceException {
        adapter.require(Feature.SHARED_RECEIVES, "share receives");
        return lifetime.derive(() -> new VerbsSharedQueue(this, own(queue), checkDepth(depth)));
    }

    @Override
    public void close() {
        lifetime.close();
    }

    VerbsWorkQueue own(WorkQueue queue) {
        if (queue instanceof VerbsWorkQueue own && own.adapter.equals(adapter)) {
            return own;
        }
        throw new IllegalArgumentException("the work queue was not made from " + adapter);
    }

    int checkDepth(int depth) throws DeviceException {
        int limit = adapter.limits().queueDepth();
        if (depth < 0) {
            throw new IllegalArgumentException("a queue cannot have " + depth + " entries");
        } else if (depth > limit) {
            throw VerbsErrors.cannot(
                    Fault.NO_RESOURCES, "create a queue of " + depth + " entries", adapter + " allows " + limit);
        }
        return depth;
    }

    private void destroy() {
        Rdma.ibv_dealloc_pd(handle);
        adapter.context.lifetime.release();
    }
}
