package weft.device;

/**
 * Receives a {@link ConnectionId}'s events, in order, on the {@link Host}'s thread, with no lock held. Completions can
 * arrive before {@link #onEstablished}.
 */
public interface ConnectionHandler {
    /** The adapter is known: create the queue pair, post receives and connect. */
    void onResolved();

    /** The connection is up. The private data is the acceptance's on the connecting side, and empty on the other. */
    void onEstablished(byte[] privateData);

    /** The listening program rejected the request. Nothing follows. */
    void onRejected(byte[] privateData);

    /** The connection could not be made, as with {@link Fault#NO_LISTENER}. Nothing follows. */
    void onFailed(DeviceException cause);

    /**
     * The peer closed its identifier or died. Polling until the work queue is empty yields everything that the peer
     * delivered. Nothing follows.
     */
    void onDisconnected();
}
