package weft.provider;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.Set;
import weft.device.ConnectionId;
import weft.device.Setting;
import weft.fabric.Capability;
import weft.fabric.EndpointKind;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.provider.support.FabricCore;
import weft.provider.support.common.CoreSettings;

/**
 * A provider whose protocol carries bytes between {@linkplain ConnectionId connection identifiers}. On a {@code
 * MESSAGE} endpoint, Weft puts a 4-byte big-endian length before each message. Its methods are called on any thread,
 * and must not block.
 */
public abstract class StreamProvider implements FabricProvider {
    private final List<Setting<?>> settings;

    /** Takes the protocol's own settings, to which those of every fabric are added. */
    protected StreamProvider(Setting<?>... own) {
        settings = CoreSettings.with(CoreSettings.POLLING_TIME, own);
    }

    /** Makes the pipe that, once {@linkplain Pipe#start started}, connects on the context's device. */
    protected abstract Pipe connect(PipeContext context, InetSocketAddress remote, byte[] privateData);

    /**
     * Checks a request to a listener of this kind, and returns the private data of the peer's program.
     *
     * @throws ProtocolException to have it {@linkplain #reject rejected}, unseen by the listening program
     */
    protected abstract byte[] examine(ConnectionId request, EndpointKind kind) throws ProtocolException;

    /** Makes the pipe that, once {@linkplain Pipe#start started}, accepts a request. It comes to own the identifier. */
    protected abstract Pipe accept(PipeContext context, ConnectionId request, byte[] privateData);

    /** {@linkplain ConnectionId#reject Rejects} a request to a listener of this kind. */
    protected abstract void reject(ConnectionId request, EndpointKind kind, byte[] privateData);

    @Override
    public final EndpointKind ownKind() {
        return EndpointKind.STREAM;
    }

    @Override
    public final Set<Capability> capabilities() {
        return Set.of();
    }

    @Override
    public final List<Setting<?>> settings() {
        return settings;
    }

    @Override
    public final Fabric open(FabricContext context) throws FabricException {
        return FabricCore.open(this, context, CoreSettings.POLLING_TIME, parts -> new PipeProtocol(this, parts));
    }
}
