package weft.provider.support.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.MemoryRegion;
import weft.fabric.Region;

/** A region, and its registrations with adapters. It changes only under the monitor of its {@link Regions}. */
final class FabricRegion implements Region {
    final Regions owner;
    final long number;
    final long start;
    final long end;

    /** Whether the memory is the program's, which may reuse it as soon as the region is closed. */
    final boolean borrowed;

    /** The exposed parts of this region, and the region that this one is a part of. */
    final Set<FabricRegion> parts = new LinkedHashSet<>(0);

    @Nullable
    FabricRegion whole;

    /** The arena of a shared file. */
    @Nullable
    Arena mapping;

    boolean closed;

    private final MemorySegment segment;
    private final Set<Access> access;

    // For allocated memory, the first registration is the allocation itself.
    private volatile Registration[] registrations = {};

    /**
     * A region as one adapter knows it. An adapter drops both keys at once, so borrowed memory has one registration for
     * peers, which ends with the region, and another for local posts, which outlives it while they are pending.
     */
    static final class Registration {
        final Adapter adapter;
        final boolean forPosts;

        /** Null if the adapter refused the memory, so that posts copy it. */
        final @Nullable MemoryRegion region;

        /** Whether a local post has been given the keys. */
        volatile boolean posted;

        Registration(Adapter adapter, boolean forPosts, @Nullable MemoryRegion region) {
            this.adapter = adapter;
            this.forPosts = forPosts;
            this.region = region;
        }
    }

    FabricRegion(Regions owner, long number, MemorySegment segment, Set<Access> access, boolean borrowed) {
        this.owner = owner;
        this.number = number;
        this.segment = segment;
        this.access = access;
        this.borrowed = borrowed;
        start = segment.address();
        end = start + segment.byteSize();
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    @Override
    public Set<Access> access() {
        return access;
    }

    @Override
    public void close() {
        owner.close(this);
    }

    /** Whether this region's keys will do for a buffer inside it. Another arena may have reused its addresses. */
    boolean serves(MemorySegment buffer) {
        return buffer.scope().isAlive() && segment.scope().isAlive() && (buffer.isReadOnly() || !segment.isReadOnly());
    }

    /** Returns the registration with an adapter, if there is one. For any thread. */
    @Nullable
    Registration registration(Adapter adapter, boolean forPosts) {
        for (Registration registration : registrations) {
            if (registration.adapter.equals(adapter) && registration.forPosts == forPosts) {
                return registration;
            }
        }
        return null;
    }

    /** Returns the registration that local posts use on an adapter, if there is one. For any thread. */
    @Nullable
    Registration registrationForPosts(Adapter adapter) {
        Registration shared = borrowed ? null : registration(adapter, false);
        return shared != null ? shared : registration(adapter, true);
    }

    Registration add(Adapter adapter, boolean forPosts, @Nullable MemoryRegion region) {
        Registration[] more = Arrays.copyOf(registrations, registrations.length + 1);
        more[more.length - 1] = new Registration(adapter, forPosts, region);
        registrations = more;
        return more[more.length - 1];
    }

    /** Ends the keys that no local post was given, and returns whether a pending post may still need the region. */
    boolean invalidate() {
        boolean needed = !borrowed;
        for (Registration registration : registrations) {
            MemoryRegion region = registration.region;
            if (region != null && registration.posted) {
                needed = true;
            } else if (region != null && borrowed) {
                region.close();
            } else if (region != null) {
                region.invalidate();
            }
        }
        return needed;
    }

    /** Closes the registrations, and frees the fabric's memory. Returns false if a system call still uses a mapping. */
    boolean free() {
        Registration[] all = registrations;
        registrations = new Registration[0];
        for (int i = all.length - 1; i >= 0; i--) {
            MemoryRegion region = all[i].region;
            if (region != null) {
                region.close();
            }
        }
        try {
            if (mapping != null) {
                mapping.close();
                mapping = null;
            }
            return true;
        } catch (IllegalStateException _) {
            return false;
        }
    }
}
