package weft.device.sim.rdma;

import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Settings;
import weft.device.sim.host.SimHost;
import weft.device.sim.world.SimNode;

/** Opens hosts and devices on one machine. */
public record SimDeviceProvider(SimNode machine) implements DeviceProvider {
    static final String NAME = "sim";

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int rank() {
        return -1;
    }

    @Override
    public Host openHost(Settings settings) {
        return new SimHost(machine);
    }

    @Override
    public Device open(Host host, Settings settings) throws DeviceException {
        if (host instanceof SimHost simulated && simulated.machine.equals(machine)) {
            return new SimDevice(simulated);
        }
        throw new DeviceException(
                Fault.UNAVAILABLE, "the sim device needs its own clock; make it the fabric's only device");
    }
}
