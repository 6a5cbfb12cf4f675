package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import weft.device.Adapter;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.provider.support.memory.Regions;
import weft.provider.support.memory.StagingRing;
import weft.provider.support.progress.Operation;

/**
 * Finds the memory that an adapter uses for each operation of one queue: the program's own where the adapter reaches
 * it, and else a piece of {@link StagingRing}, which {@link Operation#done} remembers.
 */
final class ReliableBuffers {
    private final Regions regions;
    private final Adapter adapter;
    private final boolean anyMemory;
    private final StagingRing staging;
    private int key = MemoryRegion.NO_KEY;

    ReliableBuffers(Regions regions, Adapter adapter) throws DeviceException {
        this.regions = regions;
        this.adapter = adapter;
        this.anyMemory = adapter.limits().anyMemory();
        this.staging = new StagingRing(regions.domain(adapter));
    }

    /** Prepares an operation for posting, or returns false if earlier ones must complete first. May be repeated. */
    boolean prepare(Operation operation, boolean outgoing) throws DeviceException {
        if (isStaged(operation)) {
            key = staging.key();
            return true;
        }
        boolean direct = anyMemory || operation.length == 0;
        key = direct ? MemoryRegion.NO_KEY : regions.localKey(adapter, operation.segment);
        if (direct || key != MemoryRegion.NO_KEY) {
            return true;
        }
        if (!stage(operation)) {
            return false;
        }
        if (outgoing) {
            BufferAccess.fromBuffer(
                    operation.segment, operation.offset, staging.memory(), offset(operation), operation.length);
        }
        return true;
    }

    /** As {@link #prepare}, for an operation that has no buffer of its own. */
    boolean stage(Operation operation) throws DeviceException {
        if (!isStaged(operation)) {
            int offset = staging.take(operation.length);
            if (offset == StagingRing.NO_ROOM) {
                return false;
            }
            operation.done = offset + 1;
        }
        key = staging.key();
        return true;
    }

    MemorySegment segment(Operation operation) {
        return isStaged(operation) ? staging.memory() : operation.segment;
    }

    long offset(Operation operation) {
        return isStaged(operation) ? operation.done - 1 : operation.offset;
    }

    /** The local key of the operation that was prepared last. */
    int key() {
        return key;
    }

    /** Ends the oldest operation, into which so many bytes have come. Returns false if its buffer is bad. */
    boolean finish(Operation operation, int arrived) {
        if (isStaged(operation)) {
            try {
                if (arrived > 0) {
                    BufferAccess.toBuffer(
                            staging.memory(), offset(operation), operation.segment, operation.offset, arrived);
                }
            } catch (BadBufferException _) {
                return false;
            }
            staging.giveBack(operation.done - 1, operation.length);
        }
        return true;
    }

    void close() {
        staging.close();
    }

    private static boolean isStaged(Operation operation) {
        return operation.done != 0;
    }
}
