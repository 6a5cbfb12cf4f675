package weft.device;

import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;

/** A kind of device, found by {@link ServiceLoader}. Its constructor must be cheap and load no native code. */
public interface DeviceProvider {
    /** The name in addresses, such as {@code shm}. */
    String name();

    /** The place in the automatic choice, lowest first. A device with a negative rank is used only when named. */
    int rank();

    /** The settings that the device reads. */
    default List<Setting<?>> settings() {
        return List.of();
    }

    /** Looks for what keeps the device from working well here. Empty if nothing does. */
    default List<Finding> diagnose(Settings settings) {
        return List.of();
    }

    /**
     * The clock, thread and control sockets for a fabric on this device alone. A simulator supplies its own, and shm
     * may add control sockets in a shared directory.
     */
    default Host openHost(Settings settings) throws DeviceException {
        return Host.system();
    }

    /**
     * Opens the device. Threads and descriptors should wait for their first use.
     *
     * @throws DeviceException with {@link Fault#UNAVAILABLE} and the reason, if it cannot work here
     */
    Device open(Host host, Settings settings) throws DeviceException;

    /** The installed devices, by rank. */
    static List<DeviceProvider> installed() {
        List<DeviceProvider> found = new ArrayList<>();
        for (DeviceProvider provider : ServiceLoader.load(DeviceProvider.class)) {
            found.add(provider);
        }
        found.sort((a, b) -> Integer.compareUnsigned(a.rank(), b.rank()));
        return List.copyOf(found);
    }
}
