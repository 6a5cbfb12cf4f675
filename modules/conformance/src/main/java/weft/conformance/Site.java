package weft.conformance;

import java.net.InetAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceProvider;
import weft.device.sim.Machine;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** Where one side of a test runs. The suites implement this. */
public interface Site {
    /** The device under test. */
    DeviceProvider device();

    /** This side's address on it. */
    InetAddress address();

    /** The simulated machine, or null on a real device. */
    @Nullable
    Machine machine();

    /** The settings that the test asks for. */
    Map<String, String> settings();

    /** Opens the provider on the device, with the test's settings above the given ones. */
    Fabric open(Map<String, String> more) throws FabricException;

    /** Closes a resource after the fabric has been closed. */
    <T extends AutoCloseable> T closeAfterwards(T resource);
}
