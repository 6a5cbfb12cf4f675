package weft.device.sim.rdma;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimResource;
import weft.device.sim.world.SimWorld;

/** A protection domain: its regions by key, and the checks that an adapter makes with keys. */
final class SimDomain implements ProtectionDomain, SimResource {
    private static final int PAGE = 4096;
    private static final long LARGEST_REGION = 1L << 32;
    private static final Thread OTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

    final SimDevice device;

    /** How many queue pairs, shared queues and routes depend on this domain. */
    int users;

    private final SimWorld world;
    private final Map<Integer, SimRegion> regions = new HashMap<>();

    SimDomain(SimDevice device) {
        this.device = device;
        this.world = device.machine.world;
        device.machine.opened(this);
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The region closes it.
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        admit(size);
        Arena arena = Arena.ofConfined(); // Closing a shared arena would stop every thread.
        return add(arena.allocate(size, PAGE), arena, access);
    }

    @Override
    public MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        boolean shareable = memory.isAccessibleBy(OTHER_THREAD)
                || device.machine.network.machines().stream()
                        .flatMap(SimNode::resources)
                        .anyMatch(open -> open instanceof SimRegion region
                                && region.segment().scope().equals(memory.scope()));
        if (!memory.isNative() || !shareable) {
            throw new IllegalArgumentException("only native memory that every thread may use can be registered");
        }
        admit(memory.byteSize());
        return add(memory, null, access);
    }

    private void admit(long size) throws DeviceException {
        if (size > LARGEST_REGION || world.strikes(SimHazard.REFUSED_REGISTRATIONS, 12)) {
            world.log(() -> device.machine + " refuses to register " + size + " bytes");
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "cannot register " + size + " bytes: the simulated limit on locked memory was met");
        }
    }

    private SimRegion add(MemorySegment memory, @Nullable Arena arena, Set<Access> access) {
        int key;
        do {
            key = 2 * world.random.nextInt(1, 1 << 30);
        } while (regions.containsKey(key));
        SimRegion region = new SimRegion(this, memory, arena, access, key);
        regions.put(key, region);
        device.machine.opened(region);
        return region;
    }

    void forget(SimRegion region) {
        regions.remove(region.localKey(), region);
    }

    /** The memory that a local buffer names, or null if the adapter would refuse it. */
    @Nullable
    MemorySegment local(SimBuffer buffer, boolean writing) {
        if (buffer.length() == 0) {
            return MemorySegment.NULL;
        }
        MemorySegment found;
        if (buffer.key() == MemoryRegion.NO_KEY) {
            found = device.limits().anyMemory()
                    ? SimRegion.slice(buffer.segment(), buffer.offset(), buffer.length())
                    : null;
        } else {
            SimRegion region = regions.get(buffer.key());
            long start = buffer.segment().address() + buffer.offset();
            found = region == null || !buffer.segment().isNative()
                    ? null
                    : SimRegion.slice(region.memory, start - region.memory.address(), buffer.length());
        }
        return found == null || (writing && found.isReadOnly()) ? null : found;
    }

    /** The memory that a peer names, or null if the adapter would refuse it. */
    @Nullable
    MemorySegment remote(long address, int length, int key, int right) {
        if (length == 0) {
            return MemorySegment.NULL;
        }
        SimRegion region = regions.get(key - 1);
        return region == null || (region.rights & right) == 0
                ? null
                : SimRegion.slice(region.memory, address - region.address, length);
    }

    @Override
    public SimReliablePair createReliablePair(QueuePairConfig config) throws DeviceException {
        return new SimReliablePair(this, check(config));
    }

    @Override
    public DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) throws DeviceException {
        return new SimDatagramPair(this, check(config), queueKey);
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) throws DeviceException {
        return new SimSharedReceives(this, own(queue), device.checkDepth(depth));
    }

    private QueuePairConfig check(QueuePairConfig config) throws DeviceException {
        SimWorkQueue queue = own(config.queue());
        device.checkDepth(config.sendDepth());
        if (config.shared() == null) {
            device.checkDepth(config.receiveDepth());
        } else if (!((SimSharedReceives) config.shared()).queue.equals(queue)) {
            throw world.breach("a queue pair must report to the work queue of its shared receive queue");
        }
        return config;
    }

    private SimWorkQueue own(WorkQueue queue) {
        if (queue instanceof SimWorkQueue own && own.device.equals(device)) {
            return own;
        }
        throw world.breach("the work queue belongs to another adapter");
    }

    @Override
    public void close() {
        if (device.machine.closed(this) && users + regions.size() > 0) {
            throw world.breach(
                    this + " was closed before its " + regions.size() + " regions and " + users + " queues or routes");
        }
    }

    @Override
    public String toString() {
        return device.machine + " protection domain";
    }
}
