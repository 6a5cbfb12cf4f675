package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.RemoteAccess;

/** Frames in clear text, one in each message of an endpoint on the event loop's queue. */
final class EndpointChannel implements Channel {
    private final CallLoop loop;
    private final Endpoint endpoint;
    private final boolean hasRemoteAccess;

    EndpointChannel(CallLoop loop, Endpoint endpoint, Set<Capability> capabilities) {
        this.loop = loop;
        this.endpoint = endpoint;
        this.hasRemoteAccess = capabilities.containsAll(Set.of(Capability.REMOTE_READ, Capability.REMOTE_WRITE));
    }

    @Override
    public void start(Receiver receiver) {
        loop.attach(endpoint, receiver);
        // A client connects on another thread, so the loop may have passed over this endpoint's end.
        if (endpoint.state().compareTo(EndpointState.CONNECTED) > 0) {
            receiver.onEnd(endpoint.failure());
        }
    }

    @Override
    public boolean trySend(MemorySegment prefix, int prefixLength, MemorySegment body, long offset, int length) {
        try {
            return endpoint.trySend(prefix, 0, prefixLength, body, offset, length);
        } catch (FabricException e) {
            if (e.reason() == Reason.BAD_BUFFER) {
                throw new IllegalStateException(e.getMessage(), e);
            }
            return false; // The peer's last frames are still to be read, and the end comes after them.
        }
    }

    @Override
    public @Nullable RemoteAccess remote() {
        return hasRemoteAccess ? endpoint.remote() : null;
    }

    @Override
    public Address peer() {
        return endpoint.remoteAddress();
    }

    @Override
    public Optional<X509Certificate> peerCertificate() {
        return Optional.empty();
    }

    @Override
    public void close() {
        endpoint.close();
        Receiver receiver = loop.detach(endpoint);
        if (receiver != null) {
            receiver.onEnd(null);
        }
    }

    @Override
    public void abort() {
        if (loop.detach(endpoint) != null) {
            endpoint.abort();
        }
    }
}
