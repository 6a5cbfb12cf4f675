package weft.fabric.spi;

import java.util.List;
import weft.device.DeviceProvider;
import weft.device.Settings;

/**
 * What a fabric is opened with.
 *
 * @param devices the candidates, best first, not yet opened
 * @param named whether the program asked for this one device
 * @param settings the program's settings
 */
public record FabricContext(List<DeviceProvider> devices, boolean named, Settings settings) {
    /** Copies the list. */
    public FabricContext {
        devices = List.copyOf(devices);
    }
}
