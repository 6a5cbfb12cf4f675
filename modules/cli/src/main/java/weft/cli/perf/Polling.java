package weft.cli.perf;

import java.util.Map;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricProvider;

/**
 * Opens the fabric for a measurement. Two peers that wake each other can be left on one core, where no short spin pays,
 * and the test would measure the scheduler. A spin that outlasts a few of its ticks makes it part them.
 */
final class Polling {
    private static final String MICROSECONDS = "20000";

    private Polling() {}

    /** Raises the spin, unless the user has set it or there is only one core. */
    static Fabric open(Address address) throws FabricException {
        FabricBuilder builder = Fabric.builder().address(address);
        if (Runtime.getRuntime().availableProcessors() > 1) {
            Settings given = Settings.of(Map.of());
            FabricProvider.installed().stream()
                    .filter(provider -> provider.name().equals(address.provider()))
                    .flatMap(provider -> provider.settings().stream())
                    .filter(setting -> setting.name().endsWith("polling_time"))
                    .filter(setting -> given.describe(setting).origin().equals("default"))
                    .forEach(setting -> builder.set(setting.name(), MICROSECONDS));
        }
        return builder.open();
    }
}
