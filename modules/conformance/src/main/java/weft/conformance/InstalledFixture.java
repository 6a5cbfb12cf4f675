package weft.conformance;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.ProviderUnderTest;
import weft.conformance.internal.Selection;
import weft.conformance.internal.Testbed;
import weft.conformance.internal.Victim;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.device.sim.Machine;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;

/** A provider with its installed fixture, or with a fixture that does nothing special. */
record InstalledFixture(FabricProvider provider, ProviderFixture fixture) implements ProviderUnderTest {
    private static final Map<String, ProviderFixture> INSTALLED = ServiceLoader.load(ProviderFixture.class).stream()
            .map(ServiceLoader.Provider::get)
            .collect(Collectors.toUnmodifiableMap(ProviderFixture::provider, fixture -> fixture));

    static InstalledFixture of(FabricProvider provider) {
        return new InstalledFixture(provider, INSTALLED.getOrDefault(provider.name(), provider::name));
    }

    /** Runs a {@link Victim}'s process. The arguments are the two addresses to connect to. */
    public static void main(String[] arguments) throws IOException {
        Address messages = Address.parse(arguments[0]);
        Victim.runProcess(of(Selection.provider(messages.provider())), messages, Address.parse(arguments[1]));
    }

    @Override
    public Fabric open(Testbed.Place place, Map<String, String> settings, List<AutoCloseable> owned)
            throws IOException {
        Site site =
                new TestSite(provider, place.device(), place.address(), place.machine(), Map.copyOf(settings), owned);
        return site.closeAfterwards(fixture.open(site));
    }

    @Override
    public boolean reportsOversizedMessages() {
        return fixture.reportsOversizedMessages();
    }

    @Override
    public Class<?> victimMain() {
        return InstalledFixture.class;
    }

    /** A site that appends what it must close to {@code owned}. */
    private record TestSite(
            FabricProvider provider,
            DeviceProvider device,
            InetAddress address,
            @Nullable Machine machine,
            Map<String, String> settings,
            List<AutoCloseable> owned)
            implements Site {
        /** Shared, so that properties, variables and files are looked up once and not for every seed. */
        private static final Settings PROCESS = Settings.of(Map.of());

        @Override
        public Fabric open(Map<String, String> more) throws FabricException {
            return provider.open(
                    new FabricContext(List.of(device), true, PROCESS.with(more).with(settings)));
        }

        @Override
        public <T extends AutoCloseable> T closeAfterwards(T resource) {
            owned.add(resource);
            return resource;
        }
    }
}
