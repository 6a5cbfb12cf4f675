package weft.fabric;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Queues connection requests, up to the setting {@code backlog}; further ones are rejected. Thread-safe. */
public interface Listener extends AutoCloseable {
    /** The address to connect to, with the port that was picked. */
    Address address();

    /** The devices that it serves on. */
    List<String> devices();

    /** Returns the next request, or null if there is none. */
    @Nullable
    ConnectionRequest poll();

    /**
     * Waits for the next request, and returns null if the time runs out.
     *
     * @throws FabricException with {@link Reason#CLOSED} if the listener is or gets closed
     */
    @Nullable
    ConnectionRequest await(Duration timeout) throws FabricException;

    /** Runs {@code action} on the fabric's thread, which it must not block, whenever a request has been queued. */
    void onRequest(Runnable action);

    /** Frees the port and rejects the requests still queued. Accepted endpoints stay open. */
    @Override
    void close();
}
