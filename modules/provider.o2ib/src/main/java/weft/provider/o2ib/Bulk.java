package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import weft.device.Access;
import weft.device.BufferAccess;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.provider.support.memory.Regions;

/**
 * The memory side of the rendezvous. Data moves straight between the program's buffers where the device and the peer
 * may reach them, and through a {@link Staging} area where not. Nothing is registered for a single transfer.
 */
final class Bulk {
    private final Port port;
    private final Regions regions;
    private final boolean anyMemory;
    private final Staging sources;
    // Two areas for sinks, because a peer may hold a GET until its own PUT has been taken.
    private final Staging putSinks;
    private final Staging getSinks;

    Bulk(Port port, Regions regions) {
        this.port = port;
        this.regions = regions;
        this.anyMemory = port.adapter.limits().anyMemory();
        this.sources = new Staging(port.domain, Set.of());
        this.putSinks = new Staging(port.domain, Set.of(Access.REMOTE_WRITE));
        this.getSinks = new Staging(port.domain, Set.of(Access.REMOTE_WRITE));
    }

    /** Describes where the peer is to write for a PUT_ACK or GET_REQ, or returns false until there is room. */
    boolean openSink(Transfer transfer) throws DeviceException {
        if (transfer.blocks != 0) {
            return true;
        }
        MemoryRegion region = regions.exposed(port.adapter, transfer.segment, Access.REMOTE_WRITE);
        long offset;
        if (region != null) {
            offset = transfer.segment.address() - region.segment().address() + transfer.offset;
        } else {
            Staging staging = stagingOf(transfer);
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

    /** Brings the bytes that the peer has written to the program's buffer, if they are not there yet. */
    void closeSink(Transfer transfer, int count) {
        if (transfer.blocks != 0) {
            Staging staging = stagingOf(transfer);
            BufferAccess.toBuffer(
                    staging.region().segment(),
                    staging.offset(transfer.blocks),
                    transfer.segment,
                    transfer.offset,
                    count);
            release(transfer);
        }
    }

    /** Posts the writes that go ahead of a PUT_DONE or GET_DONE, and returns whether all of them have been posted. */
    boolean write(Transfer transfer) throws DeviceException {
        if (transfer.bytesWritten == transfer.length) {
            return true;
        }
        int key = regions.localKey(port.adapter, transfer.segment);
        if (key != MemoryRegion.NO_KEY || anyMemory) {
            return writeFragments(transfer, transfer.segment, transfer.offset, key);
        }
        if (transfer.blocks == 0 && !stage(transfer)) {
            return false;
        }
        MemoryRegion staged = sources.region();
        return writeFragments(transfer, staged.segment(), sources.offset(transfer.blocks), staged.localKey());
    }

    private boolean stage(Transfer transfer) throws DeviceException {
        transfer.blocks = sources.take(transfer.length);
        if (transfer.blocks == 0) {
            return false;
        }
        BufferAccess.fromBuffer(
                transfer.segment,
                transfer.offset,
                sources.region().segment(),
                sources.offset(transfer.blocks),
                transfer.length);
        return true;
    }

    private boolean writeFragments(Transfer transfer, MemorySegment source, long start, int key) {
        Descriptor sink = transfer.sink;
        while (transfer.bytesWritten < transfer.length) {
            int fragment = transfer.fragmentsWritten;
            int count = Math.min(sink.length(fragment), transfer.length - transfer.bytesWritten);
            long offset = start + transfer.bytesWritten;
            if (count > 0 && !port.write(source, offset, count, key, sink.address(fragment), sink.key())) {
                return false;
            }
            transfer.fragmentsWritten++;
            transfer.bytesWritten += count;
        }
        return true;
    }

    void release(Transfer transfer) {
        if (transfer.blocks != 0) {
            stagingOf(transfer).giveBack(transfer.blocks);
            transfer.blocks = 0;
        }
    }

    private Staging stagingOf(Transfer transfer) {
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
}
