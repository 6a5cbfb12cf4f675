package weft.device;

/**
 * The terms of a reliable connection.
 *
 * @param mtu the path MTU in bytes, or 0 for the adapter's own; connection identifiers find it themselves
 * @param readsServed remote reads and atomics that this side serves at once
 * @param readsIssued remote reads and atomics that this side has outstanding at once; more may be posted, and wait
 * @param retries how often a silent peer is tried again, 0 to 7
 * @param notReadyRetries how often a peer without a receive is tried again, 0 to 6, or {@link #FOR_EVER}
 */
public record PathOptions(int mtu, int readsServed, int readsIssued, int retries, int notReadyRetries) {
    /** Wait for the peer's receive without limit. */
    public static final int FOR_EVER = 7;
}
