package weft.device.shm;

import java.lang.foreign.MemorySegment;
import weft.base.collections.Fifo;
import weft.device.MemoryRegion;

/** Posted receives, which the peer never sees. Not thread-safe. */
class ReceiveQueue extends Fifo<Buffer> {
    private static final Buffer EMPTY = new Buffer();

    private final int depth;

    /** The receives without a buffer that come before all others. They are only counted. */
    private int emptyAhead;

    private long posted;
    private int shortest;

    ReceiveQueue(int depth) {
        super(Buffer::new);
        this.depth = depth;
    }

    final boolean isEmpty() {
        return emptyAhead == 0 && size() == 0;
    }

    /** How many were ever posted. */
    final long posted() {
        return posted;
    }

    /** No receive in the queue holds less. */
    final int shortest() {
        return shortest;
    }

    final boolean add(long id, MemorySegment segment, long offset, int length, int localKey) {
        if (emptyAhead + size() == depth) {
            return false;
        }
        shortest = isEmpty() ? length : Math.min(shortest, length);
        Buffer receive = next();
        receive.id = id;
        receive.hold(segment);
        receive.offset = offset;
        receive.length = length;
        receive.localKey = localKey;
        add();
        posted++;
        return true;
    }

    final boolean addEmpty(int count) {
        if (count <= 0 || count > depth - emptyAhead - size()) {
            return count == 0;
        }
        if (size() == 0) {
            emptyAhead += count;
            posted += count;
            shortest = 0;
        } else {
            for (int i = 0; i < count; i++) {
                add(0, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY);
            }
        }
        return true;
    }

    /** Makes the peer wait for our verdict on its sends, because some receive is going to fail. */
    final void distrust() {
        shortest = -1;
    }

    final Buffer first() {
        return emptyAhead > 0 ? EMPTY : get(0);
    }

    /** Forgets every receive without reporting it. */
    final void discard() {
        emptyAhead = 0;
        while (!isEmpty()) {
            take();
        }
    }

    /** Removes the first receive and returns its id. */
    final long take() {
        if (emptyAhead > 0) {
            emptyAhead--;
            return 0;
        }
        Buffer receive = get(0);
        receive.letGo();
        removeFirst();
        return receive.id;
    }
}
