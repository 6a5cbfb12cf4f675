package weft.provider.scm;

import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.provider.support.FabricCore;
import weft.provider.support.common.CoreSettings;

/** Queue pairs whose addresses are exchanged over a TCP socket, as DAPL's {@code libdaploscm} does it. */
public final class ScmProvider implements FabricProvider {
    private static final int LONGEST_MESSAGE = 1 << 30;

    /** For {@link ServiceLoader}. */
    public ScmProvider() {}

    @Override
    public String name() {
        return "scm";
    }

    @Override
    public int rank() {
        return 10;
    }

    @Override
    public Set<Capability> capabilities() {
        return Set.of(
                Capability.REMOTE_WRITE,
                Capability.REMOTE_READ,
                Capability.ATOMICS,
                Capability.DATAGRAMS,
                Capability.SHARED_RECEIVES);
    }

    @Override
    public FabricLimits limits() {
        return new FabricLimits(Wire.MOST_DATA, LONGEST_MESSAGE);
    }

    @Override
    public List<Setting<?>> settings() {
        return ScmSettings.ALL;
    }

    @Override
    public Fabric open(FabricContext context) throws FabricException {
        return FabricCore.open(this, context, CoreSettings.POLLING_TIME, ScmProtocol::new);
    }
}
