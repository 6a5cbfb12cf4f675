package weft.fabric.internal;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.Capability;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.SettingNames;
import weft.fabric.spi.UnknownSettings;

/** Finds the installed provider and devices that a {@link FabricBuilder} asks for, and opens a fabric on them. */
public final class ProviderSelector implements FabricBuilder.Selector {
    @Override
    public Fabric open(FabricBuilder.Choice choice) throws FabricException {
        UnknownSettings.warn(List.of());
        List<FabricProvider> providers = FabricProvider.installed();
        FabricContext context = new FabricContext(
                devices(choice),
                choice.device() != null || choice.givenDevices().size() == 1,
                Settings.of(choice.settings()));
        String provider = choice.provider();
        if (provider != null) {
            return openNamed(choice, providers, provider, context);
        }
        checkSettings(choice, providers, context);
        StringJoiner passedOver = new StringJoiner("; ").setEmptyValue("no provider is installed");
        for (FabricProvider candidate : providers) {
            try {
                return openIfCapable(choice, candidate, context);
            } catch (FabricException e) {
                passedOver.add(e.getMessage());
            }
        }
        throw new FabricException(Reason.UNAVAILABLE, "no provider fits: " + passedOver);
    }

    private static Fabric openNamed(
            FabricBuilder.Choice choice, List<FabricProvider> providers, String name, FabricContext context)
            throws FabricException {
        for (FabricProvider candidate : providers) {
            if (candidate.name().equals(name)) {
                checkSettings(choice, List.of(candidate), context);
                return openIfCapable(choice, candidate, context);
            }
        }
        throw unknown(
                "provider", name, providers.stream().map(FabricProvider::name).toList());
    }

    private static void checkSettings(
            FabricBuilder.Choice choice, List<FabricProvider> candidates, FabricContext context) {
        if (!choice.settings().isEmpty()) {
            SettingNames.of(candidates, context.devices(), List.of())
                    .requireKnown(choice.settings().keySet());
        }
    }

    private static Fabric openIfCapable(FabricBuilder.Choice choice, FabricProvider candidate, FabricContext context)
            throws FabricException {
        Set<Capability> missing = EnumSet.noneOf(Capability.class);
        missing.addAll(choice.required());
        missing.removeAll(candidate.capabilities());
        if (!missing.isEmpty()) {
            throw new FabricException(Reason.UNAVAILABLE, candidate.name() + " lacks " + missing);
        }
        return candidate.open(context);
    }

    private static List<DeviceProvider> devices(FabricBuilder.Choice choice) throws FabricException {
        String device = choice.device();
        List<DeviceProvider> givenDevices = choice.givenDevices();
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
