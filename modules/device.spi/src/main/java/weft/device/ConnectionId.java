package weft.device;

import java.net.InetSocketAddress;

/**
 * One end of a connection made by IP address and port, as with the RDMA connection manager. No method blocks. Once it
 * has a queue pair, calls need the lock of that pair's {@link WorkQueue}.
 *
 * <p>Private data may arrive padded with zeros.
 */
public interface ConnectionId extends AutoCloseable {
    /** The adapter on the route. Known in a request, and after {@link ConnectionHandler#onResolved}. */
    Adapter adapter();

    /** This end. A connector's port differs from that of every other live connection to the same listener. */
    InetSocketAddress localAddress();

    /** The other end. */
    InetSocketAddress remoteAddress();

    /** The private data of the request that a listener received; empty on the connecting side. */
    byte[] requestData();

    /** Creates the connection's one queue pair. The caller closes it, before this identifier. */
    ReliablePair createPair(ProtectionDomain domain, QueuePairConfig config) throws DeviceException;

    /** Sends the request. Needs the queue pair. */
    void connect(byte[] privateData, PathOptions options) throws DeviceException;

    /**
     * Accepts a request. Needs the queue pair, on which posts may follow at once. If the connector has given up, this
     * throws or the handler is told.
     */
    void accept(byte[] privateData, PathOptions options, ConnectionHandler handler) throws DeviceException;

    /** Rejects a request and closes this identifier. */
    void reject(byte[] privateData);

    /**
     * As {@link #reject}, because this side lacks the memory. A device may report {@link Fault#NO_RESOURCES} to the
     * connector instead of the rejection, so that it tries another device.
     */
    default void rejectForResources(byte[] privateData) {
        reject(privateData);
    }

    /**
     * Ends the connection in any state; the peer is told if it can be. An unanswered request is rejected. An event that
     * was already on its way may still reach the handler.
     */
    @Override
    void close();
}
