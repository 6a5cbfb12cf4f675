package weft.provider.support.link;

import weft.device.Host;
import weft.device.Settings;
import weft.fabric.EndpointOptions;
import weft.fabric.spi.FabricProvider;
import weft.fabric.stat.Monitor;
import weft.provider.support.common.AddressResolver;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Counters;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.CompletionQueues;

/** The parts of a fabric that its {@link Protocol} is built from. A protocol hands each object the ones that it needs. */
public record ProtocolContext(
        FabricProvider provider,
        Settings settings,
        Host host,
        Counters counters,
        Monitor monitor,
        MemberRegistry members,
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
