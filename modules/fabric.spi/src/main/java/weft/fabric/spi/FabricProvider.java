package weft.fabric.spi;

import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.Reason;

/** A protocol, found by {@link ServiceLoader}. Constructing one must be cheap. */
public interface FabricProvider {
    /** The name in addresses, such as {@code rsocket}. */
    String name();

    /** The provider's priority when a program chooses by capability. The lowest rank is tried first. */
    default int rank() {
        return Integer.MAX_VALUE;
    }

    /** The kind of connection that its protocol defines. The other kind is emulated on top of it. */
    default EndpointKind ownKind() {
        return EndpointKind.MESSAGE;
    }

    /** What it offers beyond messages and streams. */
    Set<Capability> capabilities();

    /** Its limits. */
    FabricLimits limits();

    /** The settings that it reads. */
    List<Setting<?>> settings();

    /**
     * Opens a fabric on those of the context's devices that work.
     *
     * @throws FabricException with {@link Reason#UNAVAILABLE}, naming the provider and each device's reason, if none does
     */
    Fabric open(FabricContext context) throws FabricException;

    /** The installed providers, by rank. */
    static List<FabricProvider> installed() {
        List<FabricProvider> found = new ArrayList<>();
        for (FabricProvider provider : ServiceLoader.load(FabricProvider.class)) {
            found.add(provider);
        }
        // Not Comparator's combinators, whose serialisable lambdas the JVM cannot cache for start-up.
        found.sort((a, b) -> a.rank() != b.rank()
                ? Integer.compare(a.rank(), b.rank())
                : a.name().compareTo(b.name()));
        return List.copyOf(found);
    }
}
