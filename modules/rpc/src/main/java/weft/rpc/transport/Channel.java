package weft.rpc.transport;

import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionOptions;
import weft.fabric.Endpoint;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.RemoteAccess;
import weft.fabric.TlsStream;

/** Carries one connection's frames. Only the event loop's owner calls it, and its listener. */
public interface Channel {
    /** Takes what arrives. */
    interface Receiver {
        /** The bytes are valid during this call. */
        void onFrame(MemorySegment segment, long offset, int length);

        /** The connection has ended, in order if there is no failure. */
        void onEnd(@Nullable FabricException failure);
    }

    /** Makes the channel for a new endpoint: the one for TLS if the options have any. */
    static Channel of(CallLoop loop, Fabric fabric, ConnectionOptions options, Opener opener, Handshake handshake)
            throws FabricException {
        return options.tls() == null
                ? new EndpointChannel(loop, opener.open(loop.queue()), fabric.capabilities())
                : TlsChannel.open(loop, fabric, opener, handshake);
    }

    /** Connects or accepts. */
    interface Opener {
        Endpoint open(CompletionQueue queue) throws FabricException;
    }

    /** Shakes hands as the client or as the server. */
    interface Handshake {
        TlsStream run(Endpoint endpoint) throws FabricException;
    }

    void start(Receiver receiver);

    /**
     * Copies and sends a frame, or returns false. The event loop then wakes when there is room, or the connection ends.
     *
     * @throws IllegalStateException if the body's memory is gone
     */
    boolean trySend(MemorySegment prefix, int prefixLength, MemorySegment body, long offset, int length);

    /** Remote reads and writes, or null if the provider has none or the connection is encrypted. */
    @Nullable
    RemoteAccess remote();

    Address peer();

    Optional<X509Certificate> peerCertificate();

    /** Delivers what has been sent, and closes. The receiver sees the end once the rest can be left to the fabric. */
    void close();

    void abort();
}
