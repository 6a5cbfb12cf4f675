package weft.device.verbs.adapter;

import static weft.device.verbs.generated.Rdma.IBV_ACCESS_LOCAL_WRITE;
import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_ATOMIC;
import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_READ;
import static weft.device.verbs.generated.Rdma.IBV_ACCESS_REMOTE_WRITE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.internal.KeyedMemory;
import weft.device.verbs.generated.Rdma;
import weft.device.verbs.generated.ibv_mr;
import weft.device.verbs.library.ArenaWatch;
import weft.device.verbs.library.VerbsCall;
import weft.device.verbs.library.VerbsErrors;

/** Registered memory. */
final class VerbsRegion extends KeyedMemory implements MemoryRegion {
    private static final long PAGE = 4096;
    private static final long RETRY_NANOS = 100_000_000;

    private final VerbsDomain domain;
    private final @Nullable Arena owned;
    private final MemorySegment handle;
    private final int remoteKey;
    private final Runnable onArenaClosing = this::deregister;
    private final AtomicBoolean closed = new AtomicBoolean();
    private boolean invalid;
    private boolean detached;

    private VerbsRegion(VerbsDomain domain, MemorySegment segment, @Nullable Arena owned, Set<Access> access)
            throws DeviceException {
        long bytes = segment.byteSize();
        int flags = (segment.isReadOnly() ? 0 : IBV_ACCESS_LOCAL_WRITE()) | accessFlags(access);
        MemorySegment registered = VerbsCall.REG_MR.create(
                "register " + bytes + " bytes with " + domain.adapter, domain.handle, segment, bytes, flags);
        super(segment, segment.address(), ibv_mr.lkey(registered), rights(access));
        this.domain = domain;
        this.owned = owned;
        handle = registered;
        remoteKey = ibv_mr.rkey(handle);
    }

    @SuppressWarnings("MustBeClosedChecker") // The region owns the arena.
    static VerbsRegion allocate(VerbsDomain domain, long size, Set<Access> access) throws DeviceException {
        Arena arena = Arena.ofShared();
        try {
            return new VerbsRegion(domain, arena.allocate(size, PAGE), arena, access);
        } catch (OutOfMemoryError _) {
            arena.close();
            throw VerbsErrors.cannot(Fault.NO_RESOURCES, "allocate " + size + " bytes", "the system is out of memory");
        } catch (DeviceException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    static VerbsRegion register(VerbsDomain domain, MemorySegment memory, Set<Access> access) throws DeviceException {
        if (!memory.isNative()) {
            throw new IllegalArgumentException("memory on the heap cannot be registered");
        }
        if (memory.isReadOnly() && isWritable(rights(access))) {
            throw new IllegalArgumentException("read-only memory cannot be registered for " + access);
        }
        VerbsRegion region = new VerbsRegion(domain, memory, null, access);
        try {
            ArenaWatch.add(memory, region.onArenaClosing);
        } catch (IllegalStateException e) {
            region.deregister();
            throw e;
        }
        return region;
    }

    @Override
    public int remoteKey() {
        return remoteKey;
    }

    @Override
    public void invalidate() {
        deregister();
        if (owned == null) {
            ArenaWatch.remove(memory, onArenaClosing);
        }
    }

    @Override
    public void close() {
        invalidate();
        // Memory that a live adapter can still write to must never be used for anything else.
        if (!closed.getAndSet(true) && owned != null && detached) {
            free(owned);
        }
    }

    /** Returns once the adapter has let go of the memory. */
    private synchronized void deregister() {
        if (invalid) {
            return;
        }
        invalid = true;
        detached = Rdma.ibv_dereg_mr(handle) == 0 || domain.adapter.context.isLost();
        domain.lifetime.release();
    }

    private void free(Arena arena) {
        try {
            arena.close();
        } catch (IllegalStateException _) { // Another thread has passed the memory to a system call.
            domain.adapter.adapters.host.schedule(RETRY_NANOS, () -> free(arena));
        }
    }

    private static int accessFlags(Set<Access> access) {
        int flags = 0;
        for (Access right : access) {
            flags |= switch (right) {
                case REMOTE_READ -> IBV_ACCESS_REMOTE_READ();
                case REMOTE_WRITE -> IBV_ACCESS_REMOTE_WRITE();
                case REMOTE_ATOMIC -> IBV_ACCESS_REMOTE_ATOMIC();
            };
        }
        return flags;
    }
}
