package weft.device;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** An open device: its adapters, and connection set-up by IP address and port. Thread-safe. */
public interface Device extends AutoCloseable {
    /** Most connections are up after this many nanoseconds, and so need no {@link #checkForSilence}. */
    long PROMPT_NANOS = 50_000_000;

    /** The name of its {@link DeviceProvider}. */
    String name();

    /** Whether a peer at this address could be reached, judged at once and without sending anything. */
    boolean reaches(InetAddress peer);

    /**
     * Finds out within about half a second whether a peer's host ignores this device, as a host without RDMA does. A
     * listener that is only slow to accept does not count.
     *
     * @param onSilent called on the host's thread if it does
     */
    default void checkForSilence(InetAddress peer, Runnable onSilent) {}

    /** Whether {@link #checkForSilence} has found this peer silent, and it has not answered since. */
    default boolean isSilent(InetAddress peer) {
        return false;
    }

    /**
     * Returns the adapter behind a local address, for queue pairs that connect from exchanged addresses. An adapter is
     * always the same object, however it was found.
     *
     * @param local an address of this host, or the wildcard for the device's own choice
     * @throws DeviceException with {@link Fault#BAD_ADDRESS} if no adapter has that address
     */
    Adapter adapter(InetAddress local) throws DeviceException;

    /**
     * Listens on exactly this address. Port 0 picks a free one.
     *
     * @param onRequest called on the host's thread; it takes ownership of the identifier, and may answer later
     * @throws DeviceException with {@link Fault#ADDRESS_IN_USE} or {@link Fault#BAD_ADDRESS}, among others
     */
    ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException;

    /**
     * Starts to find a route, and returns at once. {@link ConnectionHandler#onResolved} or {@link
     * ConnectionHandler#onFailed} follows. The caller keeps the deadline, and gives up by closing the identifier.
     */
    ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException;

    /** Releases the device's threads and descriptors. Close everything made from it first. */
    @Override
    void close();
}
