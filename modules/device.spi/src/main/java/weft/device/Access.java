package weft.device;

/** What a peer may do to a region. Local reading and writing are always allowed. */
public enum Access {
    /** Remote reads. */
    REMOTE_READ,
    /** Remote writes. */
    REMOTE_WRITE,
    /** Fetch-and-add and compare-and-swap. */
    REMOTE_ATOMIC
}
