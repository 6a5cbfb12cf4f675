package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import weft.fabric.Endpoint;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/**
 * The memory of sends that copy at once, on a link without a frame ring. Each becomes a send that reports no completion.
 * The memory is on the heap, so a stale {@link weft.fabric.Claim} is harmless. Guarded by the queue's lock.
 */
final class StagedSends {
    static final int NO_ROOM = -1;

    private static final int SMALLEST = 4096;
    private static final int LARGEST = 4 * Endpoint.LONGEST_COPIED;

    private final OperationQueue sends;
    private MemorySegment memory = MemorySegment.ofArray(new long[SMALLEST / Long.BYTES]);
    private int tail;

    StagedSends(OperationQueue sends) {
        this.sends = sends;
    }

    MemorySegment memory() {
        return memory;
    }

    /** Returns the offset in {@link #memory} of room for the next message, or {@link #NO_ROOM}. */
    int reserve(int length) {
        if (sends.isFull()) {
            return NO_ROOM;
        }
        int size = size(length);
        int capacity = (int) memory.byteSize();
        int head = oldest();
        if (head == NO_ROOM) {
            tail = 0;
            head = 0;
        }
        if (tail >= head ? tail + size <= capacity : tail + size < head) {
            return tail;
        }
        if (tail >= head && size < head) {
            return 0;
        }
        if (capacity == LARGEST) {
            return NO_ROOM;
        }
        // The pending sends keep the old array.
        memory = MemorySegment.ofArray(new long[2 * Math.max(capacity, Integer.highestOneBit(size)) / Long.BYTES]);
        tail = 0;
        return 0;
    }

    void commit(int offset, int length) {
        sends.add(Operation.Type.SEND, memory, offset, length, 0).silent = true;
        tail = offset + size(length);
    }

    /** The offset of the oldest pending message in the present memory, or {@link #NO_ROOM} if there is none. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    private int oldest() {
        for (int i = 0; i < sends.size(); i++) {
            Operation send = sends.get(i);
            if (send.silent && send.segment == memory) {
                return (int) send.offset;
            }
        }
        return NO_ROOM;
    }

    private static int size(int length) {
        return Math.max(Long.BYTES, (length + Long.BYTES - 1) & -Long.BYTES);
    }
}
