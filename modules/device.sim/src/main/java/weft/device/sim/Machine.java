package weft.device.sim;

import java.net.InetAddress;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.sim.rdma.SimDeviceProvider;
import weft.device.sim.world.SimNode;

/** A simulated computer with one address and one device. Any number of fabrics may run on it. */
public final class Machine {
    final SimNode node;

    private final InetAddress address;
    private final Personality personality;

    Machine(SimNode node, InetAddress address, Personality personality) {
        this.node = node;
        this.address = address;
        this.personality = personality;
    }

    /** Returns the machine's address. */
    public InetAddress address() {
        return address;
    }

    /** Returns the kind of the machine's device. */
    public Personality personality() {
        return personality;
    }

    /** Returns the machine's device, named {@code sim}, which also supplies the {@link Host}. */
    public DeviceProvider device() {
        return new SimDeviceProvider(node);
    }

    /** Whether the machine has been neither killed nor crashed. */
    public boolean alive() {
        return node.alive();
    }

    /**
     * Ends the machine's programs as {@code kill -9} does: nothing of theirs runs again, and the kernel disconnects
     * their connections and resets their sockets. Abandon their objects; they do not count as leaks.
     */
    public void kill() {
        node.kill();
    }

    /** Cuts the machine's power: as {@link #kill}, but no peer is told, and nothing answers any more. */
    public void crash() {
        node.crash();
    }

    @Override
    public String toString() {
        return node.toString();
    }
}
