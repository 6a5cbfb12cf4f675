package weft.provider.support.memory;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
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
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.memory.FabricRegion.Registration;

/** A fabric's registered memory, and its one protection domain on each adapter. Thread-safe. */
public final class Regions {
    private static final Set<Access> READ_ONLY = Set.of(Access.REMOTE_READ);

    private final Host host;
    private final MemberRegistry members;
    private final Device best;
    private final Map<Adapter, ProtectionDomain> domains = new LinkedHashMap<>();
    private final RegionIndex open = new RegionIndex();
    private final RegionReaper reaper;
    private long lastNumber;
    private boolean closed;

    /** A call that makes a region. */
    @FunctionalInterface
    public interface Maker {
        Region make() throws FabricException;
    }

    public Regions(Host host, MemberRegistry members, Device best) {
        this.host = host;
        this.members = members;
        this.best = best;
        this.reaper = new RegionReaper(host, members, this);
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

    /** Returns a program's region as an adapter's peers know it, registering it there the first time. */
    public synchronized MemoryRegion on(Adapter adapter, Region region) throws DeviceException {
        FabricRegion own = own(region);
        requireUsable(own);
        Registration known = own.registration(adapter, false);
        return Objects.requireNonNull((known != null ? known : register(adapter, own, false)).region);
    }

    /** The sum of the open regions' sizes. Takes no lock. */
    public long bytes() {
        return open.bytes();
    }

    /** What peers may do to one of this fabric's regions. */
    public Set<Access> access(Region region) {
        return own(region).access();
    }

    /** Returns the local key of a region that holds a segment, or {@link MemoryRegion#NO_KEY}. Allocates nothing. */
    public int localKey(Adapter adapter, MemorySegment segment) throws DeviceException {
        MemoryRegion region = forPost(adapter, open.find(segment, FabricRegion::serves));
        return region != null ? region.localKey() : MemoryRegion.NO_KEY;
    }

    /**
     * Returns the region that holds a pending operation's buffer, if the program has granted peers this right to it, and
     * otherwise null. The program's own memory never qualifies, because the peer's key would have to last as long as
     * the operation, and so beyond {@link Region#close}. Allocates nothing.
     */
    public @Nullable MemoryRegion exposed(Adapter adapter, MemorySegment segment, Access right) throws DeviceException {
        FabricRegion holder = open.find(segment, FabricRegion::serves);
        return holder != null && !holder.borrowed && holder.access().contains(right) ? forPost(adapter, holder) : null;
    }

    /** Whether a segment lies in this native memory. */
    public static boolean contains(MemorySegment memory, MemorySegment part) {
        long start = part.address() - memory.address();
        return part.isNative() && start >= 0 && start <= memory.byteSize() - part.byteSize();
    }

    /** Makes a region for the program. If closed regions may hold what it lacks, it first waits briefly for them. */
    public Region withRoom(Maker maker) throws FabricException {
        try {
            return maker.make();
        } catch (FabricException e) {
            synchronized (this) {
                if (e.reason() != Reason.NO_RESOURCES || !reaper.awaitSweep()) {
                    throw e;
                }
            }
            return maker.make();
        }
    }

    /** Allocates a region on the fabric's best device. Other devices register it when they first need it. */
    public Region allocate(long size, Set<Access> access) throws FabricException {
        requireBytes(size);
        members.requireOpen();
        try {
            return allocate(bestAdapter(), size, access);
        } catch (DeviceException e) {
            throw Failures.cannot("allocate " + size + " bytes", e);
        }
    }

    private synchronized Region allocate(Adapter adapter, long size, Set<Access> access) throws DeviceException {
        MemoryRegion allocation = domain(adapter).allocate(size, access);
        FabricRegion region =
                new FabricRegion(this, ++lastNumber, allocation.segment().asSlice(0, size), access, false);
        region.add(adapter, false, allocation);
        OwnedMemory.add(region.segment());
        open.add(region);
        return region;
    }

    /** See {@link weft.fabric.Fabric#register}. */
    public Region register(MemorySegment memory, Set<Access> access) throws FabricException {
        if (!memory.isNative()) {
            throw new IllegalArgumentException("cannot register heap memory, which has no fixed address;"
                    + " use a direct buffer or an arena, or post the array as it is");
        }
        BufferChecks.source(host, memory, 0, 0);
        members.requireOpen();
        try {
            return register(bestAdapter(), memory, access);
        } catch (DeviceException e) {
            throw Failures.cannot("register " + memory.byteSize() + " bytes", e);
        }
    }

    private synchronized Region register(Adapter adapter, MemorySegment memory, Set<Access> access)
            throws DeviceException {
        FabricRegion region = borrow(memory, access);
        domain(adapter); // Refuses a fabric that has been closed meanwhile.
        if (!adapter.limits().anyMemory()) {
            try {
                register(adapter, region, true);
            } catch (DeviceException e) {
                if (e.fault() != Fault.UNAVAILABLE) { // Posts copy the memory that an adapter can never reach.
                    throw e;
                }
            }
        }
        open.add(region);
        return region;
    }

    /** See {@link weft.fabric.Fabric#share}. */
    @SuppressWarnings("MustBeClosedChecker") // The region closes the arena.
    public Region share(Path file) throws FabricException {
        members.requireOpen();
        Arena arena = Arena.ofShared();
        try {
            BasicFileAttributes before = Files.readAttributes(file, BasicFileAttributes.class);
            if (!before.isRegularFile() || before.size() == 0) {
                throw new IOException("it is empty, or not a regular file");
            }
            try (FileChannel channel = FileChannel.open(file)) {
                MemorySegment mapping = channel.map(FileChannel.MapMode.READ_ONLY, 0, before.size(), arena);
                return share(bestAdapter(), file, before, mapping, arena);
            }
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw switch (e) {
                case DeviceException cause -> Failures.cannot("share " + file, cause);
                case AccessDeniedException _ -> cannotShare(file, Reason.ACCESS_DENIED, "it may not be read", e);
                case NoSuchFileException _ -> cannotShare(file, Reason.BAD_BUFFER, "it does not exist", e);
                default -> cannotShare(file, Reason.BAD_BUFFER, String.valueOf(e.getMessage()), e);
            };
        }
    }

    private synchronized Region share(
            Adapter adapter, Path file, BasicFileAttributes before, MemorySegment mapping, Arena arena)
            throws IOException {
        FabricRegion region = new FabricRegion(this, ++lastNumber, mapping, READ_ONLY, false);
        if (adapter.limits().anyMemory()) {
            region.add(adapter, false, domain(adapter).share(mapping, file));
        }
        try {
            // The device opens the path again, and must not hand out another file than the one that is mapped.
            if (!Objects.equals(
                    before.fileKey(),
                    Files.readAttributes(file, BasicFileAttributes.class).fileKey())) {
                throw new IOException("it was replaced just now");
            }
        } catch (IOException e) {
            region.free();
            throw e;
        }
        region.mapping = arena;
        open.add(region);
        return region;
    }

    /** Returns a part of a region with keys and rights of its own, which ends with the region at the latest. */
    public synchronized Region part(Region region, long offset, long length, Set<Access> access) {
        FabricRegion whole = own(region);
        requireUsable(whole);
        FabricRegion part = borrow(whole.segment().asSlice(offset, length), access);
        part.whole = whole;
        whole.parts.add(part);
        return part;
    }

    /** Frees a region that the caller knows to be unused. May be called with a queue's lock held. */
    public synchronized void free(Region region) {
        FabricRegion own = own(region);
        withdraw(own);
        own.free();
    }

    public synchronized void close() {
        closed = true;
        for (FabricRegion region = open.any(); region != null; region = open.any()) {
            free(region);
        }
        reaper.close();
        domains.values().forEach(ProtectionDomain::close);
        domains.clear();
    }

    synchronized void close(FabricRegion region) {
        if (!region.closed) {
            withdraw(region);
            if (region.invalidate()) {
                reaper.add(region);
            } else {
                region.free();
            }
        }
    }

    /** Keeps new posts and exposures from finding a region, and ends its parts. */
    private void withdraw(FabricRegion region) {
        region.closed = true;
        List.copyOf(region.parts).forEach(this::free);
        if (region.whole == null) {
            open.remove(region);
        } else {
            region.whole.parts.remove(region);
        }
    }

    private FabricRegion borrow(MemorySegment memory, Set<Access> access) {
        requireBytes(memory.byteSize());
        if (memory.isReadOnly() && !READ_ONLY.containsAll(access)) {
            throw new IllegalArgumentException("peers cannot change read-only memory; give only Access.REMOTE_READ");
        }
        FabricRegion region = new FabricRegion(this, ++lastNumber, memory, access, true);
        requireUsable(region);
        return region;
    }

    /** Returns the registration that a local post may use, or null if the post has to copy its buffer. */
    private @Nullable MemoryRegion forPost(Adapter adapter, @Nullable FabricRegion holder) {
        if (holder == null) {
            return null;
        }
        Registration known = holder.registrationForPosts(adapter);
        return known != null && known.posted ? known.region : forFirstPost(adapter, holder);
    }

    private synchronized @Nullable MemoryRegion forFirstPost(Adapter adapter, FabricRegion holder) {
        if (holder.closed) {
            return null;
        }
        Registration known = holder.registrationForPosts(adapter);
        if (known == null) {
            try {
                known = register(adapter, holder, holder.borrowed);
            } catch (DeviceException | IllegalStateException _) {
                known = holder.add(adapter, true, null); // The copy reports an arena that has been closed.
            }
        }
        known.posted = true;
        return known.region;
    }

    private Registration register(Adapter adapter, FabricRegion region, boolean forPosts) throws DeviceException {
        // The kernel refuses to pin most files' pages for writing, so a part asks for no more than it needs.
        boolean readOnly = region.whole != null && READ_ONLY.containsAll(region.access());
        MemorySegment memory = readOnly ? region.segment().asReadOnly() : region.segment();
        // A registration for posts outlives its region, so it must be of no use to a peer.
        Set<Access> access = forPosts ? Set.of() : region.access();
        return region.add(adapter, forPosts, domain(adapter).register(memory, access));
    }

    private Adapter bestAdapter() throws DeviceException {
        return best.adapter(new InetSocketAddress(0).getAddress());
    }

    private FabricRegion own(Region region) {
        if (region instanceof FabricRegion own && own.owner.equals(this)) {
            return own;
        }
        throw new IllegalArgumentException("the region belongs to another fabric");
    }

    private static void requireBytes(long size) {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs at least one byte, not " + size);
        }
    }

    private static void requireUsable(FabricRegion region) {
        if (region.closed || !region.segment().scope().isAlive()) {
            throw new IllegalStateException(
                    region.closed ? "the region has been closed" : "the memory's arena has been closed");
        }
    }

    private static FabricException cannotShare(Path file, Reason reason, String why, Exception cause) {
        return new FabricException(reason, "cannot share " + file + ": " + why, cause);
    }
}
