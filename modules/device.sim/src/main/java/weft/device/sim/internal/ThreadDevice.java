package weft.device.sim.internal;

import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;

/** The device behind {@code +sim} in an address: one faultless host, shared by the fabrics that a thread opens. */
public final class ThreadDevice implements DeviceProvider {
    private static final ThreadLocal<DeviceProvider> CURRENT = ThreadLocal.withInitial(() ->
            Simulation.withSeed(0).addMachine("127.0.0.1", Personality.SOFTWARE).device());

    @Override
    public String name() {
        return "sim";
    }

    @Override
    public int rank() {
        return -1;
    }

    @Override
    public Host openHost(Settings settings) throws DeviceException {
        return CURRENT.get().openHost(settings);
    }

    @Override
    public Device open(Host host, Settings settings) throws DeviceException {
        return CURRENT.get().open(host, settings);
    }
}
