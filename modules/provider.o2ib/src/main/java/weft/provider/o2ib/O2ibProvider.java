package weft.provider.o2ib;

import java.nio.ByteOrder;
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

/** Lustre's o2iblnd: small messages under credits, and bulk data by RDMA after a rendezvous. */
public final class O2ibProvider implements FabricProvider {
    private final ByteOrder order;

    /** For {@link ServiceLoader}. */
    public O2ibProvider() {
        this(ByteOrder.nativeOrder());
    }

    /** One that sends as a machine of this byte order does. */
    O2ibProvider(ByteOrder order) {
        this.order = order;
    }

    @Override
    public String name() {
        return "o2ib";
    }

    @Override
    public int rank() {
        return 30;
    }

    @Override
    public Set<Capability> capabilities() {
        return Set.of();
    }

    @Override
    public FabricLimits limits() {
        return new FabricLimits(0, Framing.LARGEST_MESSAGE); // A CONNREQ fills all of InfiniBand's private data.
    }

    @Override
    public List<Setting<?>> settings() {
        return CoreSettings.with(
                CoreSettings.POLLING_TIME,
                Tuning.VERSION,
                Tuning.PEER_CREDITS,
                Tuning.CHECKSUM,
                Tuning.TIMEOUT,
                Tuning.KEEPALIVE,
                Tuning.NETWORK);
    }

    @Override
    public Fabric open(FabricContext context) throws FabricException {
        Tuning tuning = Tuning.of(context.settings(), order);
        return FabricCore.open(this, context, CoreSettings.POLLING_TIME, parts -> new O2ibProtocol(parts, tuning));
    }
}
