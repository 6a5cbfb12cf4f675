package weft.fabric;

import java.util.List;
import java.util.function.Consumer;

/**
 * Makes and lists a fabric's connections. Thread-safe. Looking up a host name may block; nothing else does.
 *
 * <p>With no device in the address, a listener serves on all of the fabric's devices, and a connector takes the best
 * device that reaches a listener.
 */
public interface ConnectionManager {
    /** Listens for {@code MESSAGE} or {@code STREAM} connections. Accepted endpoints get these options. */
    Listener listen(Address local, EndpointOptions options) throws FabricException;

    /**
     * Starts to connect, and returns an endpoint that is {@link EndpointState#CONNECTING}. It becomes connected or
     * failed within the options' time-out. Operations may be posted at once.
     */
    Endpoint connect(Address remote, CompletionQueue queue, EndpointOptions options) throws FabricException;

    /**
     * Opens a {@code DATAGRAM} endpoint, on the address's device or else the best that has the address.
     *
     * @throws UnsupportedOperationException without {@link Capability#DATAGRAMS}
     */
    DatagramEndpoint bind(Address local, CompletionQueue queue, EndpointOptions options) throws FabricException;

    /**
     * Reports every later change of every endpoint's state, in order, on the fabric's thread, which the observer must
     * not block.
     *
     * @return an action that ends the subscription
     */
    Runnable subscribe(Consumer<ConnectionEvent> observer);

    /** Lists every listener, unanswered request and endpoint that has not been closed. */
    List<ConnectionInfo> list();
}
