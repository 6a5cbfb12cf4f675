package weft.conformance.internal;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import weft.fabric.Fabric;
import weft.fabric.spi.FabricProvider;

/** A provider, as the contracts see it through its fixture. */
public interface ProviderUnderTest {
    FabricProvider provider();

    /** Opens a fabric, and appends it to {@code owned} after everything that the fabric needs. */
    Fabric open(Testbed.Place place, Map<String, String> settings, List<AutoCloseable> owned) throws IOException;

    boolean reportsOversizedMessages();

    /** The main class of a {@link Victim}'s process. */
    Class<?> victimMain();
}
