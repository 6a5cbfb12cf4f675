package weft.device;

/** What InfiniBand offers and some adapters lack. Creating what an adapter lacks fails with {@link Fault#UNAVAILABLE}. */
public enum Feature {
    /** {@link ProtectionDomain#createReliablePair}, for pairs that connect without a {@link ConnectionId}. */
    EXCHANGED_ADDRESSES,
    /** {@link ProtectionDomain#createDatagramPair}. */
    DATAGRAMS,
    /** {@link ProtectionDomain#createSharedReceiveQueue}. */
    SHARED_RECEIVES,
    /** A send waits for a receive. Without this, a send that finds no receive ends the connection. */
    NOT_READY_RETRIES,
    /**
     * A send or write succeeds only once the peer's device has it, and otherwise fails with the cause. Without this, it
     * succeeds when TCP has taken it, a close can still lose it, and the sender sees only that the connection has ended.
     */
    ACKNOWLEDGED_SENDS
}
