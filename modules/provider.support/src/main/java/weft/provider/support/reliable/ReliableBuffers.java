package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import weft.device.Adapter;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.provider.support.link.Session;
import weft.provider.support.memory.Regions;
import weft.provider.support.memory.StagingRing;
import weft.provider.support.progress.Operation;

/**
 * Chooses the memory that an adapter uses for each operation of one queue: the program's buffer if the adapter can reach
 * it, and otherwise a piece of a {@link StagingRing}. {@link Operation#done} holds that piece's offset plus one.
 */
final class ReliableBuffers {
    private final Regions regions;
    private final Adapter adapter;
    private final boolean anyMemory;
    private final StagingRing staging;
    private final SlicedCopy copyIn;
    private final SlicedCopy copyOut;
    // Whether the operation that was prepared last is only partly in staging memory.
    private boolean filling;
    private int key = MemoryRegion.NO_KEY;

    ReliableBuffers(Session session, Adapter adapter) throws DeviceException {
        this.regions = session.regions();
        this.adapter = adapter;
        this.anyMemory = adapter.limits().anyMemory();
        this.staging = new StagingRing(regions.domain(adapter));
        Runnable resume = () -> {
            session.sends().noteProgress();
            session.wake();
        };
        this.copyIn = new SlicedCopy(session.queue(), resume);
        this.copyOut = new SlicedCopy(session.queue(), resume);
    }

    /** Prepares an operation for posting, or returns false if the call must be repeated at a later pump. */
    boolean prepare(Operation operation, boolean outgoing) throws DeviceException {
        if (!isStaged(operation)) {
            boolean direct = anyMemory || operation.length == 0;
            key = direct ? MemoryRegion.NO_KEY : regions.localKey(adapter, operation.segment);
            if (direct || key != MemoryRegion.NO_KEY) {
                return true;
            }
            filling = outgoing;
        }
        if (!stage(operation)) {
            return false;
        }
        filling = filling
                && !copyIn.fromBuffer(
                        operation.segment, operation.offset, staging.memory(), offset(operation), operation.length);
        return !filling;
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

    /**
     * Ends the oldest operation, into which {@code arrived} bytes have come, or returns false if the call must be repeated
     * at a later pump.
     *
     * @throws BadBufferException if the program has freed the buffer
     */
    boolean finish(Operation operation, int arrived) {
        if (isStaged(operation)) {
            long at = offset(operation);
            if (arrived > 0 && !copyOut.toBuffer(staging.memory(), at, operation.segment, operation.offset, arrived)) {
                return false;
            }
            staging.giveBack(operation.done - 1, operation.length);
        }
        return true;
    }

    /** Makes {@link #finish} copy all that is left. */
    void stopSlicing() {
        copyOut.stopSlicing();
    }

    void close() {
        copyIn.stopSlicing();
        copyOut.stopSlicing();
        staging.close();
    }

    private static boolean isStaged(Operation operation) {
        return operation.done != 0;
    }
}
