package weft.device.shm;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Limits;
import weft.device.ProtectionDomain;
import weft.device.WorkQueue;
import weft.device.internal.Addresses;
import weft.device.shm.datagram.ShmDatagramPair;
import weft.device.shm.link.ShmMessage;
import weft.device.shm.link.ShmSockets;
import weft.device.shm.memory.RegionArenas;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.queue.ShmQueuePair;
import weft.device.shm.queue.ShmWorkQueue;
import weft.device.shm.reliable.CallRouter;
import weft.device.shm.ring.RingEntry;

/** An open shared-memory device, which is also its one adapter. */
final class ShmDevice implements Device, Adapter {
    private static final int READS = 16;
    private static final Limits LIMITS = new Limits(
            ShmQueuePair.MAX_DEPTH,
            RingEntry.CARRIED,
            RingEntry.LONGEST_MESSAGE,
            ShmDatagramPair.MTU,
            READS,
            ShmMessage.PRIVATE_DATA,
            ShmMessage.PRIVATE_DATA,
            true,
            true,
            true);

    final ShmSockets sockets;
    private final RegionArenas arenas;
    private final CallRouter router;

    ShmDevice(ShmSockets sockets) {
        this.sockets = sockets;
        arenas = new RegionArenas(sockets.host);
        router = new CallRouter(sockets);
    }

    @Override
    public String name() {
        return ShmDeviceProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        return Addresses.isLocal(peer);
    }

    @Override
    public Adapter adapter(InetAddress local) throws DeviceException {
        sockets.requireOpen();
        Addresses.requireLocal(local);
        return this;
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        adapter(hostOf(local));
        return ShmListener.open(this, local, onRequest);
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        sockets.requireOpen();
        InetSocketAddress target = hostOf(remote).isAnyLocalAddress()
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), remote.getPort())
                : remote;
        return ShmConnectionId.resolve(this, target, handler);
    }

    @Override
    public Limits limits() {
        return LIMITS;
    }

    @Override
    public ProtectionDomain createDomain() throws DeviceException {
        sockets.requireOpen();
        return new ShmDomain(new RegionTable(sockets.host, arenas), sockets, router);
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException {
        sockets.requireOpen();
        return new ShmWorkQueue(sockets.host, guard, wakeUp);
    }

    @Override
    public void close() {
        sockets.close();
        router.close();
        arenas.close();
    }

    private static InetAddress hostOf(InetSocketAddress address) throws DeviceException {
        if (address.isUnresolved()) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot use " + address + ": the name has not been looked up");
        }
        return address.getAddress();
    }
}
