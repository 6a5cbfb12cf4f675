package weft.device.sim;

import java.lang.foreign.MemorySegment;
import weft.device.MemoryRegion;

/** Local memory as a post names it. Like hardware, the simulator checks and touches it only when its turn comes. */
record Buffer(long id, MemorySegment segment, long offset, int length, int key) {
    static final Buffer EMPTY = new Buffer(0, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY);
}
