package weft.provider.o2ib.connection;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.BufferAccess;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.o2ib.wire.RdmaDescriptor;
import weft.provider.support.memory.Regions;

/**
 * The memory side of the rendezvous. Data moves straight between the program's buffers where the device and the peer
 * may reach them, and through a staging area where not. Nothing is registered for a single transfer.
 */
final class BulkMemory {
    private final O2ibQueuePair pair;
    private final Regions regions;
    private final boolean anyMemory;
    private final StagingArea sources;
    // Two areas for sinks, because a peer may hold a GET until its own PUT has been taken.
    private final StagingArea putSinks;
    private final StagingArea getSinks;

    BulkMemory(O2ibQueuePair pair, Regions regions) {
        this.pair = pair;
        this.regions = regions;
        this.anyMemory = pair.adapter.limits().anyMemory();
        this.sources = new StagingArea(pair.domain, Set.of());
        this.putSinks = new StagingArea(pair.domain, Set.of(Access.REMOTE_WRITE));
        this.getSinks = new StagingArea(pair.domain, Set.of(Access.REMOTE_WRITE));
    }

    /** Fills in the sink descriptor of a PUT_ACK or GET_REQ, or returns false while the staging area is full. */
    boolean openSink(O2ibTransfer transfer) throws DeviceException {
        if (transfer.blocks != 0) {
            return true;
        }
        MemoryRegion region = regions.exposed(pair.adapter, transfer.segment, Access.REMOTE_WRITE);
        long offset;
        if (region != null) {
            offset = transfer.segment.address() - region.segment().address() + transfer.offset;
        } else {
            StagingArea staging = stagingOf(transfer);
            transfer.blocks = staging.take(transfer.length);
            if (transfer.blocks == 0) {
                return false;
            }
            region = staging.region();
            offset = staging.offset(transfer.blocks);
        }
        transfer.sink.reset(region.remoteKey()).add(region.address() + offset, transfer.length);
        return true;
    }

    /** Copies the bytes that the peer wrote to the program's buffer, if the sink was staged. */
    void closeSink(O2ibTransfer transfer, int count) {
        if (transfer.blocks != 0) {
            StagingArea staging = stagingOf(transfer);
            long at = staging.offset(transfer.blocks);
            BufferAccess.toBuffer(staging.region().segment(), at, transfer.segment, transfer.offset, count);
            release(transfer);
        }
    }

    /** Posts the writes that go ahead of a PUT_DONE or GET_DONE, and returns whether all of them have been posted. */
    boolean write(O2ibTransfer transfer) throws DeviceException {
        if (transfer.bytesWritten == transfer.length) {
            return true;
        }
        int key = regions.localKey(pair.adapter, transfer.segment);
        if (key != MemoryRegion.NO_KEY || anyMemory) {
            return writeFragments(transfer, transfer.segment, transfer.offset, key);
        }
        if (transfer.blocks == 0) {
            transfer.blocks = sources.take(transfer.length);
            if (transfer.blocks == 0) {
                return false;
            }
            long at = sources.offset(transfer.blocks);
            BufferAccess.fromBuffer(
                    transfer.segment, transfer.offset, sources.region().segment(), at, transfer.length);
        }
        MemoryRegion staged = sources.region();
        return writeFragments(transfer, staged.segment(), sources.offset(transfer.blocks), staged.localKey());
    }

    private boolean writeFragments(O2ibTransfer transfer, MemorySegment source, long start, int key) {
        RdmaDescriptor sink = transfer.sink;
        while (transfer.bytesWritten < transfer.length) {
            int fragment = transfer.fragmentsWritten;
            int count = Math.min(sink.length(fragment), transfer.length - transfer.bytesWritten);
            long offset = start + transfer.bytesWritten;
            if (count > 0 && !pair.write(source, offset, count, key, sink.address(fragment), sink.key())) {
                return false;
            }
            transfer.fragmentsWritten++;
            transfer.bytesWritten += count;
        }
        return true;
    }

    void release(O2ibTransfer transfer) {
        if (transfer.blocks != 0) {
            stagingOf(transfer).giveBack(transfer.blocks);
            transfer.blocks = 0;
        }
    }

    private StagingArea stagingOf(O2ibTransfer transfer) {
        if (transfer.type == MessageType.PUT_ACK) {
            return putSinks;
        }
        return transfer.type == MessageType.GET_REQ ? getSinks : sources;
    }

    void close() {
        sources.close();
        putSinks.close();
        getSinks.close();
    }

    /**
     * Registered memory that stands in for buffers which the device or the peer cannot reach. The area has 64 blocks, one
     * for each bit of a {@code long}. It is allocated on first use, and grows with the size of the transfers.
     */
    private static final class StagingArea {
        private static final int SMALLEST = 64 * 1024;
        private static final int LARGEST = O2ibWire.LARGEST_PAYLOAD;
        // Room for this many transfers lets both sides copy at once.
        private static final int TRANSFERS = 8;

        private final ProtectionDomain domain;
        private final Set<Access> access;
        private @Nullable MemoryRegion region;
        private int blockBytes;
        private long taken;

        StagingArea(ProtectionDomain domain, Set<Access> access) {
            this.domain = domain;
            this.access = access;
        }

        /** Takes adjacent blocks for 1 byte to 1 MiB and returns their bit mask, or 0 until other blocks are given back. */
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
}
