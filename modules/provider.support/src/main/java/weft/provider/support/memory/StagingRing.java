package weft.provider.support.memory;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;

/**
 * Registered memory that stands in for buffers which an adapter cannot reach. Pieces are given back in the order in
 * which they were taken. It grows with the demand, to 1 MiB or to the one piece that needs more.
 */
public final class StagingRing {
    /** What {@link #take} returns when earlier pieces must come back first. */
    public static final int NO_ROOM = -1;

    private static final int SMALLEST = 4096;
    private static final int BUDGET = 1 << 20;

    private final ProtectionDomain domain;
    private @Nullable MemoryRegion region;
    private int capacity;
    private int start;
    private int end;
    private int pieces;
    private boolean ranShort;

    public StagingRing(ProtectionDomain domain) {
        this.domain = domain;
    }

    /** Returns the offset of a piece, aligned to 8 bytes, or {@link #NO_ROOM}. */
    public int take(int length) throws DeviceException {
        int size = aligned(length);
        if (pieces == 0) {
            fit(size);
            start = 0;
            end = 0;
        } else if (ranShort && capacity < BUDGET) {
            return NO_ROOM; // The ring can grow only when it is empty.
        } else if (end > start && capacity - end < size && start >= size) {
            end = 0;
        } else if ((end > start ? capacity : start) - end < size) {
            ranShort = true;
            return NO_ROOM;
        }
        pieces++;
        end += size;
        return end - size;
    }

    /** Gives back the oldest piece. */
    public void giveBack(int offset, int length) {
        start = offset + aligned(length);
        pieces--;
    }

    public MemorySegment memory() {
        return Objects.requireNonNull(region).segment();
    }

    public int key() {
        return Objects.requireNonNull(region).localKey();
    }

    public void close() {
        if (region != null) {
            region.close();
            region = null;
            capacity = 0;
        }
    }

    private void fit(int size) throws DeviceException {
        int wanted = Math.max(size, Math.clamp(ranShort ? capacity * 4L : capacity, SMALLEST, BUDGET));
        ranShort = false;
        if (wanted > capacity || wanted < capacity / 4) {
            close();
            region = domain.allocate(wanted, Set.of());
            capacity = wanted;
        }
    }

    private static int aligned(int length) {
        return (length + Long.BYTES - 1) & -Long.BYTES;
    }
}
