package weft.provider.support.memory;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.base.memory.OwnedMemory;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.Failures;
import weft.provider.support.common.MemberRegistry;

/** A fabric's registered memory, and its one protection domain on each adapter. Thread-safe. */
public final class Regions {
    private static final long FIRST_RETRY_NANOS = 1_000_000;
    private static final long SLOWEST_RETRY_NANOS = 1_000_000_000;

    private final Host host;
    private final MemberRegistry members;
    private final Device best;
    private final Map<Adapter, ProtectionDomain> domains = new LinkedHashMap<>();
    private volatile Allocated[] byAddress = {};
    private boolean closed;

    private record Registration(Adapter adapter, MemoryRegion region) {}

    private final class Allocated implements Region {
        final MemorySegment segment;
        final Set<Access> access;
        final AtomicBoolean closing = new AtomicBoolean();
        // The first registration is the allocation itself. The array is empty once the region is freed.
        volatile Registration[] registrations;

        Allocated(Registration allocation, long size, Set<Access> access) {
            this.segment = allocation.region().segment().asSlice(0, size);
            this.access = access;
            this.registrations = new Registration[] {allocation};
        }

        @Override
        public MemorySegment segment() {
            return segment;
        }

        @Override
        public void close() {
            if (closing.compareAndSet(false, true)) {
                freeWhenUnused(this, FIRST_RETRY_NANOS);
            }
        }

        Regions owner() {
            return Regions.this;
        }
    }

    public Regions(Host host, MemberRegistry members, Device best) {
        this.host = host;
        this.members = members;
        this.best = best;
    }

    /** The domain for the fabric's queue pairs and memory on an adapter. */
    public synchronized ProtectionDomain domain(Adapter adapter) throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the fabric has been closed");
        }
        ProtectionDomain domain = domains.get(adapter);
        if (domain == null) {
            domain = adapter.createDomain();
            domains.put(adapter, domain);
        }
        return domain;
    }

    /** Returns a program's region as an adapter knows it, registering it there the first time. */
    public MemoryRegion on(Adapter adapter, Region region) throws DeviceException {
        Allocated allocated = own(region);
        for (Registration registration : allocated.registrations) {
            if (registration.adapter().equals(adapter)) {
                return registration.region();
            }
        }
        return register(adapter, allocated);
    }

    /** What peers may do to one of this fabric's regions. */
    public Set<Access> access(Region region) {
        return own(region).access;
    }

    private Allocated own(Region region) {
        if (region instanceof Allocated allocated && allocated.owner().equals(this)) {
            return allocated;
        }
        throw new IllegalArgumentException("the region belongs to another fabric");
    }

    /** Returns the local key of the region that holds a segment, or {@link MemoryRegion#NO_KEY}. Allocates nothing. */
    public int localKey(Adapter adapter, MemorySegment segment) throws DeviceException {
        Allocated holder = holder(segment);
        return holder != null ? on(adapter, holder).localKey() : MemoryRegion.NO_KEY;
    }

    /**
     * Returns the region that holds a segment, if the program has granted peers this right to it, and otherwise null.
     * Allocates nothing.
     */
    public @Nullable MemoryRegion exposed(Adapter adapter, MemorySegment segment, Access right) throws DeviceException {
        Allocated holder = holder(segment);
        return holder != null && holder.access.contains(right) ? on(adapter, holder) : null;
    }

    private @Nullable Allocated holder(MemorySegment segment) {
        Allocated[] all = byAddress;
        int index = countAtOrBelow(all, segment.address()) - 1;
        return index >= 0
                        && contains(all[index].segment, segment)
                        && segment.scope().isAlive()
                ? all[index]
                : null;
    }

    /** Whether a segment lies in this native memory. */
    public static boolean contains(MemorySegment memory, MemorySegment part) {
        long start = part.address() - memory.address();
        return part.isNative() && start >= 0 && start <= memory.byteSize() - part.byteSize();
    }

    /** Allocates a region on the fabric's best device. Other devices register it when they first need it. */
    public Region allocate(long size, Set<Access> access) throws FabricException {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs at least one byte, not " + size);
        }
        members.requireOpen();
        try {
            return allocate(best.adapter(new InetSocketAddress(0).getAddress()), size, access);
        } catch (DeviceException e) {
            throw Failures.cannot("allocate " + size + " bytes", e);
        }
    }

    private synchronized Region allocate(Adapter adapter, long size, Set<Access> access) throws DeviceException {
        Allocated region =
                new Allocated(new Registration(adapter, domain(adapter).allocate(size, access)), size, access);
        OwnedMemory.add(region.segment);
        List<Allocated> all = new ArrayList<>(Arrays.asList(byAddress));
        all.add(countAtOrBelow(byAddress, region.segment.address()), region);
        byAddress = all.toArray(new Allocated[0]);
        return region;
    }

    /** Frees a region that the caller knows to be unused. May be called with a queue's lock held. */
    public synchronized void free(Region region) {
        Allocated allocated = (Allocated) region;
        List<Allocated> all = new ArrayList<>(Arrays.asList(byAddress));
        all.remove(allocated);
        byAddress = all.toArray(new Allocated[0]);
        Registration[] registrations = allocated.registrations;
        allocated.registrations = new Registration[0];
        for (int i = registrations.length - 1; i >= 0; i--) {
            registrations[i].region().close();
        }
    }

    public synchronized void close() {
        closed = true;
        for (Allocated region : byAddress) {
            free(region);
        }
        domains.values().forEach(ProtectionDomain::close);
        domains.clear();
    }

    private synchronized MemoryRegion register(Adapter adapter, Allocated region) throws DeviceException {
        Registration[] known = region.registrations;
        if (known.length == 0) {
            throw new IllegalStateException("the region has been closed");
        }
        for (Registration registration : known) {
            if (registration.adapter().equals(adapter)) {
                return registration.region();
            }
        }
        Registration[] more = Arrays.copyOf(known, known.length + 1);
        more[known.length] = new Registration(adapter, domain(adapter).register(region.segment, region.access));
        region.registrations = more;
        return more[known.length].region();
    }

    /** Frees a region once no pending operation uses it. Polling the members spares the data path a reference count. */
    private void freeWhenUnused(Allocated region, long retryNanos) {
        for (FabricMember member : members.all()) {
            if (member.uses(region.segment)) {
                long next = Math.min(retryNanos * 2, SLOWEST_RETRY_NANOS);
                host.schedule(retryNanos, () -> freeWhenUnused(region, next));
                return;
            }
        }
        free(region);
    }

    private static int countAtOrBelow(Allocated[] sorted, long address) {
        int low = 0;
        for (int high = sorted.length; low < high; ) {
            int middle = (low + high) >>> 1;
            if (sorted[middle].segment.address() <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
