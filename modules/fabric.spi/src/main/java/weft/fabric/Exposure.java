package weft.fabric;

/** A peer's access to a part of a region, under a key of its own, until it is closed. Thread-safe. */
public interface Exposure extends AutoCloseable {
    /** Describes the part, to be sent to the peer. Its offsets count from the part's first byte. */
    RemoteRegion remote();

    /**
     * Revokes the access. Once this returns, no transfer touches the memory, even one that had begun. It waits for at
     * most one local copy, and never for the peer. As on an adapter, an operation that comes too late fails with {@link
     * Reason#ACCESS_DENIED} and ends its connection; so a protocol lets a live peer say that it has finished.
     */
    @Override
    void close();
}
