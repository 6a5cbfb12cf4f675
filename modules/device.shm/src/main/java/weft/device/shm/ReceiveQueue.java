package weft.device.shm;

import java.lang.foreign.MemorySegment;
import weft.device.MemoryRegion;

/** Posted receives, which the peer never sees. A run of empty ones is a single entry. Not thread-safe. */
final class ReceiveQueue {
    private final Fifo<Receive> receives = new Fifo<>(Receive::new);
    private final int depth;
    private long posted;
    private int size;
    private int shortest;

    private static final class Receive extends Buffer {
        int count;
    }

    ReceiveQueue(int depth) {
        this.depth = depth;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** How many were ever posted. */
    long posted() {
        return posted;
    }

    /** No receive in the queue holds less. */
    int shortest() {
        return shortest;
    }

    boolean add(long id, MemorySegment segment, long offset, int length, int localKey, int count) {
        if (count > depth - size) {
            return false;
        }
        Receive receive = receives.next();
        receive.id = id;
        receive.hold(segment);
        receive.offset = offset;
        receive.length = length;
        receive.localKey = localKey;
        receive.count = count;
        receives.add();
        shortest = size == 0 ? length : Math.min(shortest, length);
        size += count;
        posted += count;
        return true;
    }

    boolean addEmpty(int count) {
        if (count <= 0 || count > depth - size) {
            return count == 0;
        }
        Receive last = receives.get(receives.size() - 1);
        if (size == 0 || last.id != 0 || last.length != 0) {
            return add(0, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, count);
        }
        last.count += count;
        size += count;
        posted += count;
        return true;
    }

    /** Makes the peer wait for our verdict on its sends, because some receive is going to fail. */
    void distrust() {
        shortest = -1;
    }

    Buffer first() {
        return receives.get(0);
    }

    /** Removes the first receive and returns its id. */
    long take() {
        Receive receive = receives.get(0);
        size--;
        if (--receive.count == 0) {
            receive.letGo();
            receives.removeFirst();
        }
        return receive.id;
    }
}
