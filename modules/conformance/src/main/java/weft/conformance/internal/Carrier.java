package weft.conformance.internal;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Settings;
import weft.device.sim.Personality;

/**
 * A device under test.
 *
 * @param personality the simulator's, or null for a real device
 */
public record Carrier(DeviceProvider device, @Nullable Personality personality) {
    private static final Map<String, Optional<String>> OBSTACLES = new ConcurrentHashMap<>();

    /** Sets up two sides, or skips the test if the device cannot work here. */
    public Stage open() {
        if (personality != null) {
            return Stage.simulated(personality);
        }
        OBSTACLES.computeIfAbsent(device.name(), _ -> findObstacle()).ifPresent(obstacle -> {
            String why = "the " + this + " device is unavailable: " + obstacle;
            assumeTrue(Selection.devicesNamed(), why);
            throw new AssertionError(why);
        });
        return Stage.real(device);
    }

    private Optional<String> findObstacle() {
        Settings settings = Settings.of(Map.of());
        try (Host host = device.openHost(settings);
                Device opened = device.open(host, settings)) {
            opened.adapter(Selection.address());
            return Optional.empty();
        } catch (DeviceException e) {
            if (e.fault() != Fault.UNAVAILABLE && e.fault() != Fault.BAD_ADDRESS) {
                throw new UncheckedIOException(e);
            }
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public String toString() {
        return device.name()
                + (personality == null ? "" : "/" + personality.name().toLowerCase(Locale.ROOT));
    }
}
