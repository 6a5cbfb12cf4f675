package weft.device.shm.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.base.memory.OwnedMemory;
import weft.device.Host;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/**
 * Gives allocated regions their arenas. Closing a shared arena briefly stops every thread, so arenas are closed after a
 * delay, on the host's thread, and regions that are allocated in a burst share an arena. Thread-safe.
 */
public final class RegionArenas {
    private static final long DELAY_NANOS = 10_000_000;
    private static final long BURST_NANOS = 1_000_000_000;
    private static final int ALONE_PER_BURST = 64;
    private static final int SHARERS = 128;

    private final Host host;
    private final Object reaping = new Object();
    private List<Lease> released = new ArrayList<>();
    private @Nullable Group filling;
    private long burstStart;
    private int leasesInBurst;
    private boolean closed;

    private static final class Group {
        final Arena arena = Arena.ofShared();
        int members;
        int live;
        boolean ended;
    }

    /** A mapping, and its share of an arena. */
    final class Lease {
        final MemorySegment memory;
        private final Group group;

        private Lease(Group group, MemorySegment mapping) {
            this.group = group;
            memory = mapping.reinterpret(group.arena, SharedMemory::unmap);
            OwnedMemory.add(memory);
        }

        void release() {
            if (enqueue(this)) {
                reap();
            }
        }
    }

    public RegionArenas(Host host) {
        this.host = host;
        burstStart = host.nanoTime();
    }

    /** Takes over an unscoped mapping. */
    synchronized Lease adopt(MemorySegment mapping) {
        long now = host.nanoTime();
        if (now - burstStart > BURST_NANOS) {
            burstStart = now;
            leasesInBurst = 0;
        }
        Group group;
        if (++leasesInBurst <= ALONE_PER_BURST) {
            group = new Group();
        } else {
            if (filling == null || filling.members == SHARERS || filling.ended) {
                filling = new Group();
            }
            group = filling;
        }
        group.members++;
        group.live++;
        return new Lease(group, mapping);
    }

    /** Frees the released regions. Later releases are freed without a delay. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        reap();
    }

    private synchronized boolean enqueue(Lease lease) {
        released.add(lease);
        if (released.size() == 1 && !closed) {
            host.schedule(DELAY_NANOS, this::reap);
        }
        return closed;
    }

    private void reap() {
        synchronized (reaping) {
            List<Lease> due;
            List<Lease> lastOfGroup = new ArrayList<>();
            synchronized (this) {
                due = released;
                released = new ArrayList<>();
                for (Lease lease : due) {
                    if (--lease.group.live == 0) {
                        lease.group.ended = true;
                        lastOfGroup.add(lease);
                    }
                }
            }
            for (Lease lease : due) {
                if (!lease.group.ended) {
                    detach(lease);
                }
            }
            lastOfGroup.forEach(this::end);
        }
    }

    private void end(Lease last) {
        try {
            last.group.arena.close();
        } catch (IllegalStateException _) {
            // A system call or a channel is using the memory: try again.
            synchronized (this) {
                last.group.live++;
                enqueue(last);
            }
        }
    }

    /** Frees the pages of a region whose arena lives on. */
    private static void detach(Lease lease) {
        try {
            SharedMemory.detach(lease.memory);
        } catch (SystemCallException _) {
            // The pages are freed when the arena closes instead.
        }
    }
}
