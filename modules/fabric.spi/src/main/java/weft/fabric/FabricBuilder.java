package weft.fabric;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceProvider;

/** Chooses a provider and its devices. Not thread-safe. */
public final class FabricBuilder {
    private static final Selector SELECTOR = ServiceLoader.load(Selector.class, Selector.class.getClassLoader())
            .findFirst()
            .orElseThrow(() -> new IllegalStateException(
                    "Weft's service files are missing; if you repackage its jars, merge META-INF/services"));

    private final Set<Capability> required = EnumSet.noneOf(Capability.class);
    private final Map<String, String> settings = new HashMap<>();
    private final List<DeviceProvider> givenDevices = new ArrayList<>();
    private @Nullable String provider;
    private @Nullable String device;

    FabricBuilder() {}

    /** Asks for the address's provider, and for its device if it names one. */
    public FabricBuilder address(Address address) {
        provider = address.provider();
        device = address.device();
        return this;
    }

    /** Asks for one provider. */
    public FabricBuilder provider(String name) {
        provider = name;
        return this;
    }

    /** Asks for one installed device. It is never replaced by another. */
    public FabricBuilder device(String name) {
        device = name;
        return this;
    }

    /** Uses this device, such as a simulated host's, in place of the installed ones. Repeat it for more, best first. */
    public FabricBuilder device(DeviceProvider given) {
        givenDevices.add(given);
        return this;
    }

    /** Skips providers that lack any of these. */
    public FabricBuilder require(Capability... capabilities) {
        Collections.addAll(required, capabilities);
        return this;
    }

    /** Gives a setting, which outranks properties, variables and files. */
    public FabricBuilder set(String name, String value) {
        settings.put(name, value);
        return this;
    }

    /**
     * Opens the first provider that fits.
     *
     * @throws FabricException if none does, listing each provider and device with why it was skipped
     * @throws IllegalArgumentException if a setting is malformed, or is read by none of the providers and devices that
     *     could be chosen
     */
    public Fabric open() throws FabricException {
        return SELECTOR.open(
                new Choice(provider, device, List.copyOf(givenDevices), Set.copyOf(required), Map.copyOf(settings)));
    }

    /** What a builder has been asked for. Programs do not use this. */
    public record Choice(
            @Nullable String provider,
            @Nullable String device,
            List<DeviceProvider> givenDevices,
            Set<Capability> required,
            Map<String, String> settings) {}

    /** Opens the provider that fits. It is a service, because providers depend on this package. Programs do not use this. */
    public interface Selector {
        Fabric open(Choice choice) throws FabricException;
    }
}
