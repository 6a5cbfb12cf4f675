package weft.fabric;

/** A peer that asks to connect. Answer it once. Thread-safe. */
public interface ConnectionRequest {
    /** The peer's address, with the device on which the request arrived. */
    Address remoteAddress();

    /** The private data of the request. Untrusted. */
    byte[] privateData();

    /** Accepts with no private data. */
    default Endpoint accept(CompletionQueue queue) {
        return accept(queue, new byte[0]);
    }

    /**
     * Accepts. If the peer has given up, or resources have run out, the endpoint fails with that cause.
     *
     * @throws IllegalStateException if the request has been answered already
     */
    Endpoint accept(CompletionQueue queue, byte[] privateData);

    /** Rejects; the peer fails with {@link Reason#REJECTED} and gets the data. Does nothing if already answered. */
    void reject(byte[] privateData);
}
