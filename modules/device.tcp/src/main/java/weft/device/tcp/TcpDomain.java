package weft.device.tcp;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.Set;
import weft.device.Access;
import weft.device.DatagramPair;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpPair;
import weft.device.tcp.queue.TcpReceiveQueue;
import weft.device.tcp.socket.TcpSockets;

/** A protection domain: creates regions, and the queue pairs that may use them. */
record TcpDomain(Host host, TcpRegionTable regions, TcpSockets sockets, InetAddress address, TcpPairListener rendezvous)
        implements ProtectionDomain {
    @Override
    public MemoryRegion allocate(long size, Set<Access> access) throws DeviceException {
        return regions.allocate(size, access);
    }

    @Override
    public MemoryRegion register(MemorySegment memory, Set<Access> access) {
        return regions.register(memory, access);
    }

    /** Creates a pair that has no address of its own, as a connection identifier needs. */
    TcpReliablePair createPair(QueuePairConfig config) throws DeviceException {
        return new TcpReliablePair(regions, sockets, address, config);
    }

    @Override
    public ReliablePair createReliablePair(QueuePairConfig config) throws DeviceException {
        TcpReliablePair pair = createPair(config);
        pair.useConnector(rendezvous.enrol(pair));
        return pair;
    }

    @Override
    public DatagramPair createDatagramPair(QueuePairConfig config, int queueKey) throws DeviceException {
        return new UdpPair(regions, sockets, address, TcpGid.randomPairNumber(host), config, queueKey);
    }

    @Override
    public SharedReceiveQueue createSharedReceiveQueue(WorkQueue queue, int depth) throws DeviceException {
        return new TcpReceiveQueue(regions, TcpPair.checkDepth(depth));
    }

    @Override
    public void close() {}
}
