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

/** An open shared-memory device, which is also its one adapter. */
final class ShmDevice implements Device, Adapter {
    private static final int READS = 16;
    private static final Limits LIMITS = new Limits(
            Pair.MAX_DEPTH,
            Entry.CARRIED,
            Entry.LONGEST_MESSAGE,
            ShmDatagramPair.MTU,
            READS,
            Message.PRIVATE_DATA,
            Message.PRIVATE_DATA,
            true,
            true,
            true);

    final ShmSockets sockets;
    private final Arenas arenas;
    private final Switchboard switchboard;

    ShmDevice(ShmSockets sockets) {
        this.sockets = sockets;
        arenas = new Arenas(sockets.host);
        switchboard = new Switchboard(sockets);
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
        return new Domain(new RegionTable(sockets.host, arenas), sockets, switchboard);
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException {
        sockets.requireOpen();
        return new Poller(guard, wakeUp);
    }

    @Override
    public void close() {
        sockets.close();
        switchboard.close();
        arenas.close();
    }

    private static InetAddress hostOf(InetSocketAddress address) throws DeviceException {
        if (address.isUnresolved()) {
            throw new DeviceException(Fault.BAD_ADDRESS, "cannot use " + address + ": the name has not been looked up");
        }
        return address.getAddress();
    }
}
