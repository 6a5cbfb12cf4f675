package weft.fabric;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.SettingNames;
import weft.fabric.spi.UnknownSettings;

/** Chooses a provider and its devices. Not thread-safe. */
public final class FabricBuilder {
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
        UnknownSettings.warn(List.of());
        List<FabricProvider> providers = FabricProvider.installed();
        FabricContext context =
                new FabricContext(devices(), device != null || givenDevices.size() == 1, Settings.of(settings));
        if (provider != null) {
            return openNamed(providers, provider, context);
        }
        checkSettings(providers, context);
        StringJoiner passedOver = new StringJoiner("; ").setEmptyValue("no provider is installed");
        for (FabricProvider candidate : providers) {
            try {
                return openIfCapable(candidate, context);
            } catch (FabricException e) {
                passedOver.add(e.getMessage());
            }
        }
        throw new FabricException(Reason.UNAVAILABLE, "no provider fits: " + passedOver);
    }

    private Fabric openNamed(List<FabricProvider> providers, String name, FabricContext context)
            throws FabricException {
        for (FabricProvider candidate : providers) {
            if (candidate.name().equals(name)) {
                checkSettings(List.of(candidate), context);
                return openIfCapable(candidate, context);
            }
        }
        throw unknown(
                "provider", name, providers.stream().map(FabricProvider::name).toList());
    }

    private void checkSettings(List<FabricProvider> candidates, FabricContext context) {
        if (!settings.isEmpty()) {
            SettingNames.of(candidates, context.devices(), List.of()).requireKnown(settings.keySet());
        }
    }

    private Fabric openIfCapable(FabricProvider candidate, FabricContext context) throws FabricException {
        Set<Capability> missing = EnumSet.copyOf(required);
        missing.removeAll(candidate.capabilities());
        if (!missing.isEmpty()) {
            throw new FabricException(Reason.UNAVAILABLE, candidate.name() + " lacks " + missing);
        }
        return candidate.open(context);
    }

    private List<DeviceProvider> devices() throws FabricException {
        List<DeviceProvider> known = givenDevices.isEmpty() ? DeviceProvider.installed() : givenDevices;
        List<DeviceProvider> chosen = new ArrayList<>();
        for (DeviceProvider candidate : known) {
            if (device != null ? candidate.name().equals(device) : !givenDevices.isEmpty() || candidate.rank() >= 0) {
                chosen.add(candidate);
            }
        }
        if (device != null && chosen.isEmpty()) {
            throw unknown(
                    "device", device, known.stream().map(DeviceProvider::name).toList());
        }
        return chosen;
    }

    private static FabricException unknown(String what, String name, List<String> known) {
        return new FabricException(
                Reason.BAD_ADDRESS,
                "there is no " + what + " named " + name + "; "
                        + (known.isEmpty() ? "none is installed" : "choose one of " + String.join(", ", known)));
    }
}
