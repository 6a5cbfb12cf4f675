package weft.provider.support;

import weft.device.Host;
import weft.device.Settings;
import weft.fabric.EndpointOptions;
import weft.fabric.spi.FabricProvider;
import weft.fabric.stat.Monitor;

/** The parts of a fabric that its {@link Protocol} is built from. A protocol hands each object the ones that it needs. */
public record ProtocolContext(
        FabricProvider provider,
        Settings settings,
        Host host,
        Counters counters,
        Monitor monitor,
        Members members,
        AddressResolver addresses,
        Regions regions,
        CompletionQueues queues) {
    /** Returns the fabric's settings, overridden by an endpoint's. Throws if one is malformed. */
    public Settings settings(EndpointOptions options) {
        return options.settings().isEmpty()
                ? settings
                : CoreSettings.checked(settings.with(options.settings()), provider.settings());
    }
}
