package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import weft.device.MemoryRegion;

/**
 * Local memory as a work request names it. Like hardware, the simulator checks and touches it only when the request
 * runs.
 */
record SimBuffer(long id, MemorySegment segment, long offset, int length, int key) {
    static final SimBuffer EMPTY = new SimBuffer(0, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY);
}
