package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import weft.device.SharedReceiveQueue;
import weft.device.sim.world.SimResource;

/** Receives that several queue pairs draw from. */
final class SimSharedReceives extends SimReceiveQueue implements SharedReceiveQueue, SimResource {
    final SimWorkQueue queue;

    /** How many queue pairs are attached. */
    int users;

    SimSharedReceives(SimDomain domain, SimWorkQueue queue, int depth) {
        super(domain, depth);
        this.queue = queue;
        domain.users++;
        queue.users++;
        domain.device.machine.opened(this);
    }

    @Override
    public boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey) {
        queue.checkUsable();
        boolean posted = post(new SimBuffer(id, buffer, offset, length, localKey), 1);
        publish();
        return posted;
    }

    @Override
    public boolean allowsOwnReceives() {
        return true;
    }

    @Override
    public long withdraw() {
        queue.checkUsable();
        if (!ready()) {
            return -1;
        }
        onReported();
        return take().id();
    }

    @Override
    public void close() {
        if (domain.device.machine.closed(this)) {
            discard();
            domain.users--;
            queue.users--;
            if (users > 0) {
                throw domain.device.machine.world.breach(this + " was closed before its queue pairs");
            }
        }
    }

    @Override
    public String toString() {
        return domain.device.machine + " shared receive queue";
    }
}
