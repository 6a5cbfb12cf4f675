package weft.provider.o2ib;

import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;

/**
 * Registered memory that stands in for buffers which the device or the peer cannot reach. It has 64 blocks, one for each
 * bit of a {@code long}; it is made when first needed, and grows with the transfers.
 */
final class Staging {
    private static final int SMALLEST = 64 * 1024;
    private static final int LARGEST = Wire.LARGEST_PAYLOAD;
    // Room for this many transfers lets both sides copy at once.
    private static final int TRANSFERS = 8;

    private final ProtectionDomain domain;
    private final Set<Access> access;
    private @Nullable MemoryRegion region;
    private int blockBytes;
    private long taken;

    Staging(ProtectionDomain domain, Set<Access> access) {
        this.domain = domain;
        this.access = access;
    }

    /** Takes adjacent blocks for 1 to {@link Wire#LARGEST_PAYLOAD} bytes, or returns 0 until others are given back. */
    long take(int length) throws DeviceException {
        int wanted = Math.clamp(Integer.highestOneBit(2 * length - 1) * (long) TRANSFERS, SMALLEST, LARGEST);
        if (wanted > blockBytes * Long.SIZE) {
            if (taken != 0) {
                return 0;
            }
            close();
            region = domain.allocate(wanted, access);
            blockBytes = wanted / Long.SIZE;
        }
        int count = Math.ceilDiv(length, blockBytes);
        long run = -1L >>> (Long.SIZE - count);
        for (int first = 0; first + count <= Long.SIZE; first++) {
            if ((taken & (run << first)) == 0) {
                taken |= run << first;
                return run << first;
            }
        }
        return 0;
    }

    long offset(long blocks) {
        return (long) Long.numberOfTrailingZeros(blocks) * blockBytes;
    }

    MemoryRegion region() {
        return Objects.requireNonNull(region);
    }

    void giveBack(long blocks) {
        taken &= ~blocks;
    }

    void close() {
        if (region != null) {
            region.close();
            region = null;
            blockBytes = 0;
        }
    }
}
