package weft.device.sim.world;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;

/** One of a machine's port spaces. */
public final class SimPorts {
    private final SimNode machine;
    private final Map<InetSocketAddress, SimResource> bound = new LinkedHashMap<>();
    private int lastPicked = 32767;

    SimPorts(SimNode machine) {
        this.machine = machine;
    }

    /** Checks that an address is free, and picks a port if it has none. */
    public InetSocketAddress choose(InetSocketAddress wanted) throws DeviceException {
        String failed = "cannot listen on " + wanted.getHostString() + ":" + wanted.getPort();
        if (wanted.isUnresolved() || !machine.owns(wanted.getAddress())) {
            throw new DeviceException(Fault.BAD_ADDRESS, failed + ": this machine's address is " + machine);
        }
        if (wanted.getPort() == 0) {
            return new InetSocketAddress(wanted.getAddress(), pick());
        }
        boolean taken = wanted.getAddress().isAnyLocalAddress() ? inUse(wanted.getPort()) : find(wanted) != null;
        if (taken) {
            throw new DeviceException(Fault.ADDRESS_IN_USE, failed + ": the port is in use; choose another");
        }
        return wanted;
    }

    /** Picks the local address of a new connection. */
    public InetSocketAddress towards(InetAddress remote) {
        return new InetSocketAddress(machine.addressTowards(remote), pick());
    }

    private int pick() {
        do {
            lastPicked = lastPicked == 65535 ? 32768 : lastPicked + 1;
        } while (inUse(lastPicked));
        return lastPicked;
    }

    private boolean inUse(int port) {
        return bound.keySet().stream().anyMatch(address -> address.getPort() == port);
    }

    public void bind(InetSocketAddress address, SimResource owner) {
        bound.put(address, owner);
    }

    public void release(InetSocketAddress address, SimResource owner) {
        bound.remove(address, owner);
    }

    public @Nullable SimResource find(InetSocketAddress address) {
        for (Map.Entry<InetSocketAddress, SimResource> entry : bound.entrySet()) {
            InetSocketAddress own = entry.getKey();
            if (own.equals(address)
                    || (own.getPort() == address.getPort() && own.getAddress().isAnyLocalAddress())) {
                return machine.alive() ? entry.getValue() : null;
            }
        }
        return null;
    }
}
