package weft.device.shm;

import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Set;
import weft.device.Access;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.device.shm.datagram.ShmDatagramPair;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.queue.ShmQueuePair;
import weft.device.shm.queue.ShmSharedReceiveQueue;
import weft.device.shm.reliable.CallRouter;

/** A protection domain, which hands its table of regions to the queue pairs that it creates. */
record ShmDomain(RegionTable regions, ShmSockets sockets, CallRouter router) implements ProtectionDomain {
    @Override
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        return regions.allocate(size, access);
    }

    @Override
    public MemoryRegion register(MemorySegment memory, Set<Access> access) throws DeviceException {
        return regions.register(memory, access);
    }

    @Override
    public MemoryRegion share(MemorySegment mapping, Path file) {
        return regions.share(mapping, file);
    }

    @Override
    public ReliablePair createReliablePair(QueuePairConfig config) throws DeviceException {
        return router.createPair(regions, config);
    }

    @Override
    public DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) throws DeviceException {
        return new ShmDatagramPair(sockets, regions, config, queueKey);
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) throws DeviceException {
        ShmQueuePair.checkDepth(depth);
        return new ShmSharedReceiveQueue(depth);
    }

    @Override
    public void close() {}
}
