package weft.provider.rsocket;

import java.util.List;
import java.util.Set;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.provider.rsocket.wire.RsocketGreeting;
import weft.provider.support.FabricCore;

/** Byte streams over RDMA writes with immediate data, as librdmacm's rsocket speaks them. */
public final class RsocketProvider implements FabricProvider {
    private static final int LONGEST_MESSAGE = 1 << 30;

    @Override
    public String name() {
        return "rsocket";
    }

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public EndpointKind ownKind() {
        return EndpointKind.STREAM;
    }

    @Override
    public Set<Capability> capabilities() {
        return Set.of(Capability.MAPPED_WRITES, Capability.DATAGRAMS);
    }

    @Override
    public FabricLimits limits() {
        return new FabricLimits(RsocketGreeting.MOST_DATA, LONGEST_MESSAGE);
    }

    @Override
    public List<Setting<?>> settings() {
        return RsocketSettings.ALL;
    }

    @Override
    public Fabric open(FabricContext context) throws FabricException {
        return FabricCore.open(this, context, RsocketSettings.POLLING_TIME, RsocketProtocol::new);
    }
}
