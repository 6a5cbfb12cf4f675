package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.memory.Regions;

/** One receive of a {@link ReceivePool}. Pooled receives complete in any order, so each has staging memory of its own. */
final class PooledReceive {
    long context;
    boolean pending;

    private final int id;
    private MemorySegment segment = MemorySegment.NULL;
    private long offset;
    int length;
    private boolean staged;
    private @Nullable MemoryRegion staging;
    private @Nullable Adapter stagedOn;

    PooledReceive(int id) {
        this.id = id;
    }

    void set(MemorySegment newSegment, long newOffset, int newLength, long newContext) {
        segment = newSegment;
        offset = newOffset;
        length = newLength;
        context = newContext;
        pending = true;
    }

    boolean postTo(SharedReceiveQueue queue, Adapter adapter, Regions regions) throws DeviceException {
        int key = prepare(adapter, regions);
        return queue.receive(id, target(), staged ? 0 : offset, length, key);
    }

    boolean postTo(ReliablePair pair, Adapter adapter, Regions regions) throws DeviceException {
        int key = prepare(adapter, regions);
        return pair.receiveOwn(id, target(), staged ? 0 : offset, length, key);
    }

    /** Finds memory that the adapter can reach, and returns its key. */
    private int prepare(Adapter adapter, Regions regions) throws DeviceException {
        boolean direct = length == 0 || adapter.limits().anyMemory();
        int key = direct ? MemoryRegion.NO_KEY : regions.localKey(adapter, segment);
        staged = !direct && key == MemoryRegion.NO_KEY;
        if (!staged) {
            return key;
        }
        if (staging == null || !adapter.equals(stagedOn) || staging.segment().byteSize() < length) {
            freeStaging();
            staging = regions.domain(adapter).allocate(length, Set.of());
            stagedOn = adapter;
        }
        return staging.localKey();
    }

    /** The memory that the adapter fills. */
    MemorySegment target() {
        return staged ? Objects.requireNonNull(staging).segment() : segment;
    }

    /** Moves what arrived to the program's buffer, or returns false if the copy is unfinished. */
    boolean unstage(SlicedCopy copy, int arrived) {
        return !staged || copy.toBuffer(target(), 0, segment, offset, arrived);
    }

    /** Copies a held message into the buffer. */
    void fill(MemorySegment message) throws FabricException {
        int size = (int) message.byteSize();
        if (size > length) {
            throw new FabricException(
                    Reason.MESSAGE_TOO_LONG, "cannot receive: " + new OversizedMessage(size, length).forReceiver());
        }
        try {
            BufferAccess.toBuffer(message, 0, segment, offset, size);
        } catch (BadBufferException e) {
            throw Failures.badBuffer(e);
        }
    }

    /** Ends the receive, and lets its buffer be collected. */
    void finish() {
        pending = false;
        segment = MemorySegment.NULL;
    }

    void forEachBuffer(Consumer<MemorySegment> action) {
        if (pending) {
            action.accept(segment);
        }
    }

    void freeStaging() {
        if (staging != null) {
            staging.close();
            staging = null;
        }
    }
}
