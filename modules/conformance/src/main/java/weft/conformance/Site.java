package weft.conformance;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Stage;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.device.sim.Machine;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;

/** Where one side of a test runs. */
public final class Site {
    /** Shared, so that properties, variables and files are looked up once and not for every seed. */
    private static final Settings PROCESS = Settings.of(Map.of());

    private final FabricProvider provider;
    private final Stage.Place place;
    private final Map<String, String> settings;
    private final Consumer<AutoCloseable> owner;

    /** For the suites. */
    public Site(
            FabricProvider provider,
            DeviceProvider device,
            InetAddress address,
            @Nullable Machine machine,
            Map<String, String> settings,
            Consumer<AutoCloseable> owner) {
        this.provider = provider;
        this.place = new Stage.Place(device, address, machine);
        this.settings = Map.copyOf(settings);
        this.owner = owner;
    }

    /** The device under test. */
    public DeviceProvider device() {
        return place.device();
    }

    /** This side's address on it. */
    public InetAddress address() {
        return place.address();
    }

    /** The simulated machine, or null on a real device. */
    public @Nullable Machine machine() {
        return place.machine();
    }

    /** The settings that the test asks for. */
    public Map<String, String> settings() {
        return settings;
    }

    /** Opens the provider on the device, with the test's settings above the given ones. */
    public Fabric open(Map<String, String> more) throws FabricException {
        return provider.open(
                new FabricContext(List.of(device()), true, PROCESS.with(more).with(settings)));
    }

    /** Has something closed after the fabric. */
    public <T extends AutoCloseable> T closeAfterwards(T resource) {
        owner.accept(resource);
        return resource;
    }
}
