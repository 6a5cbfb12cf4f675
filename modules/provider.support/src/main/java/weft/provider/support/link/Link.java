package weft.provider.support.link;

import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One connection's protocol state machine. It is a {@link StreamLink} or a {@link MessageLink}, is called only with its
 * queue's lock held, and reports to its {@link Session}.
 */
public interface Link {
    /** Begins to connect or accept. {@link Session#established} or {@link Session#fail} follows, now or later. */
    void start() throws IOException;

    /**
     * Moves whatever can be moved, and flushes it to the device. Called after posts and after {@link Session#wake}, in
     * any state: also before the connection is up, and after {@link #release} for data that the link still holds.
     */
    void pump();

    /** Hands what has been written or sent to the device. */
    void flush();

    /**
     * Begins an orderly close of an established link: deliver what has been accepted, drop what arrives meanwhile so
     * that a peer doing the same is not held up, tell the peer, and then call {@link Session#ended}. The session keeps
     * the deadline.
     */
    void close();

    /**
     * Destroys the queue pair, sockets and timers at once; an unanswered request is refused. Called exactly once, maybe
     * from inside the link's own call to {@link Session#ended} or {@link Session#fail}. Afterwards the device
     * must not touch the buffer of any pending operation.
     */
    void release();

    /** Frees what {@link #release} kept because the program could still read it. The last call. */
    default void discard() {}

    /** The protocol's own name for the state in the listing, or null for the endpoint's. */
    default @Nullable String state() {
        return null;
    }

    /** Adds the protocol's own columns to the listing. */
    default void describe(Map<String, String> details) {}
}
