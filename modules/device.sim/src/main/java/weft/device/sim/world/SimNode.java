package weft.device.sim.world;

import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import weft.device.QueuePairAddress;
import weft.device.internal.Addresses;

/** A machine's state: its address, its ports, whether it is alive, and the resources that its programs have open. */
public final class SimNode {
    public final SimNetwork network;
    public final SimWorld world;
    private final InetAddress address;
    public final int lid;
    public final DeviceModel model;
    public final SimPorts connectionPorts = new SimPorts(this);
    public final SimPorts tcpPorts = new SimPorts(this);
    public final SimPorts udpPorts = new SimPorts(this);
    long lastDatagramAt;

    private final Set<SimResource> open = new LinkedHashSet<>();
    private boolean alive = true;
    private boolean crashed;

    SimNode(SimNetwork network, InetAddress address, int lid, DeviceModel model) {
        this.network = network;
        this.world = network.world;
        this.address = address;
        this.lid = lid;
        this.model = model;
    }

    /** The open resources, in the order of their opening. */
    public Stream<SimResource> resources() {
        return open.stream();
    }

    /** Whether the machine has been neither killed nor crashed. */
    public boolean alive() {
        return alive;
    }

    /** Stops the programs, and lets each open resource do what the kernel would. */
    public void kill() {
        if (alive) {
            world.log(() -> this + " is killed");
            alive = false;
            List.copyOf(open).forEach(SimResource::onKilled);
        }
    }

    /** Stops the machine without telling any peer. */
    public void crash() {
        world.log(() -> this + " crashes");
        alive = false;
        crashed = true;
    }

    boolean crashed() {
        return crashed;
    }

    public boolean owns(InetAddress candidate) {
        return candidate.isAnyLocalAddress() || candidate.isLoopbackAddress() || candidate.equals(address);
    }

    public InetAddress addressTowards(InetAddress remote) {
        return remote.isLoopbackAddress() ? remote : address;
    }

    public QueuePairAddress newPairAddress() {
        return Addresses.ofPair(address, lid, network.newPairNumber());
    }

    public void opened(SimResource resource) {
        world.checkThread();
        open.add(resource);
    }

    /** Returns false if the resource had been closed already. */
    public boolean closed(SimResource resource) {
        world.checkThread();
        return open.remove(resource);
    }

    @Override
    public String toString() {
        return address.getHostAddress();
    }
}
