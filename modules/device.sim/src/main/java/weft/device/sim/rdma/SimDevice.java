package weft.device.sim.rdma;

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
import weft.device.Feature;
import weft.device.Limits;
import weft.device.ProtectionDomain;
import weft.device.WorkQueue;
import weft.device.sim.host.SimHost;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNode;
import weft.device.sim.world.SimResource;

/** An open device, which is also its only adapter. */
final class SimDevice implements Device, Adapter, SimResource {
    final SimHost host;
    final SimNode machine;

    private final Limits limits;
    private boolean closed;

    SimDevice(SimHost host) {
        this.host = host;
        this.machine = host.machine;
        boolean small = host.world.strikes(SimHazard.SMALL_QUEUES, 1);
        this.limits = machine.model.limits().apply(small ? host.world.random.nextInt(16, 65) : 16384);
        machine.opened(this);
    }

    @Override
    public String name() {
        return SimDeviceProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        return machine.network.route(machine, peer) != null;
    }

    @Override
    public Adapter adapter(InetAddress local) throws DeviceException {
        checkOpen();
        if (!machine.owns(local)) {
            throw new DeviceException(
                    Fault.BAD_ADDRESS, "no adapter has " + local.getHostAddress() + "; this machine is " + machine);
        }
        return this;
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        checkOpen();
        return new SimListener(this, machine.connectionPorts.choose(local), onRequest);
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        checkOpen();
        return SimConnectionId.resolve(this, remote, handler);
    }

    @Override
    public boolean offers(Feature feature) {
        return feature != Feature.ACKNOWLEDGED_SENDS || machine.model.acknowledgesSends();
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public ProtectionDomain createDomain() throws DeviceException {
        checkOpen();
        return new SimDomain(this);
    }

    @Override
    public WorkQueue createWorkQueue(Lock guard, Runnable wakeUp) throws DeviceException {
        checkOpen();
        return new SimWorkQueue(this, guard, wakeUp);
    }

    int checkDepth(int depth) throws DeviceException {
        if (depth < 0 || depth > limits.queueDepth()) {
            throw new DeviceException(
                    Fault.NO_RESOURCES,
                    "cannot make a queue of " + depth + " entries: the adapter allows " + limits.queueDepth());
        }
        return depth;
    }

    private void checkOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the sim device has been closed");
        }
    }

    @Override
    public void close() {
        closed = true;
        machine.closed(this);
    }

    @Override
    public String toString() {
        return machine + " device";
    }
}
