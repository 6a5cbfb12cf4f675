package weft.provider.rsocket;

import java.util.List;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricContext;
import weft.provider.rsocket.wire.RsocketGreeting;
import weft.provider.support.BuiltInProvider;
import weft.provider.support.FabricCore;

/** Byte streams over RDMA writes with immediate data, as librdmacm's rsocket speaks them. */
public final class RsocketProvider extends BuiltInProvider {
    private static final FabricLimits LIMITS = new FabricLimits(RsocketGreeting.MOST_DATA, 1 << 30);

    public RsocketProvider() {
        super("rsocket", 0, LIMITS, Capability.MAPPED_WRITES, Capability.DATAGRAMS);
    }

    @Override
    public EndpointKind ownKind() {
        return EndpointKind.STREAM;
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
