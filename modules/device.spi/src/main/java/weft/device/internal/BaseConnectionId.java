package weft.device.internal;

import java.net.InetSocketAddress;
import weft.device.ConnectionId;

/** The addresses and the request of a connection identifier. */
public abstract class BaseConnectionId implements ConnectionId {
    protected static final byte[] NO_DATA = {};

    protected final InetSocketAddress remote;
    protected volatile InetSocketAddress local;
    private final byte[] requestData;

    protected BaseConnectionId(InetSocketAddress local, InetSocketAddress remote, byte[] requestData) {
        this.local = local;
        this.remote = remote;
        this.requestData = requestData;
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public final InetSocketAddress remoteAddress() {
        return remote;
    }

    @Override
    public final byte[] requestData() {
        return requestData.clone();
    }
}
