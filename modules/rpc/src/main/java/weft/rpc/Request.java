package weft.rpc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.util.Optional;
import weft.fabric.Address;

/** A call, as its handler sees it. The header and the payload come from the peer, and are untrusted. */
public sealed interface Request permits ServerCall {
    /** The bytes of {@link Procedure#withHeader}, or none. */
    byte[] header();

    /** The payload's length. */
    int size();

    /** The payload, valid until the request is {@linkplain #onRelease released}. It is empty during its {@link PayloadPlacement}. */
    MemorySegment payload();

    /** Returns a copy of the payload. */
    default byte[] bytes() {
        return payload().toArray(JAVA_BYTE);
    }

    /** The client's address, with the device that carries its connection. */
    Address peer();

    /** Who the client is: the certificate that it proved to be its own. It is empty without mutual TLS. */
    Optional<X509Certificate> peerCertificate();

    /**
     * Whether nobody waits for the reply any more: the caller has cancelled, timed out or gone. The handler is never
     * interrupted, because an interrupt would close the file channels that it shares with other calls.
     */
    boolean isCancelled();

    /**
     * Runs an action once neither the payload nor the reply is used any more, however the call ends. Call this from the
     * placement or the handler. The action runs on the server's thread, and must not block.
     */
    void onRelease(Runnable action);
}
