package weft.provider.support;

import java.util.Set;
import weft.fabric.Capability;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricProvider;

/** The constant facts of a provider. Its settings are not among them, so that listing the providers stays cheap. */
public abstract class BuiltInProvider implements FabricProvider {
    private final String name;
    private final int rank;
    private final FabricLimits limits;
    private final Set<Capability> capabilities;

    protected BuiltInProvider(String name, int rank, FabricLimits limits, Capability... capabilities) {
        this.name = name;
        this.rank = rank;
        this.limits = limits;
        this.capabilities = Set.of(capabilities);
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final int rank() {
        return rank;
    }

    @Override
    public final Set<Capability> capabilities() {
        return capabilities;
    }

    @Override
    public final FabricLimits limits() {
        return limits;
    }
}
