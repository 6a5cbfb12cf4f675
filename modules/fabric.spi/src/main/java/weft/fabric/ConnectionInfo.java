package weft.fabric;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One line of a fabric's listing.
 *
 * @param id the endpoint's {@link Endpoint#id}, or another number that is unique in the fabric
 * @param kind whether it carries messages, a stream or datagrams
 * @param direction which side began the connection
 * @param state an {@link EndpointState}'s name, {@code LISTEN} or {@code REQUESTED}; or the protocol's own, finer name
 * @param local this end, with the device; null until known
 * @param remote the other end; null for a listener
 * @param details further values from the protocol, such as its queue pair's type or its credits
 */
public record ConnectionInfo(
        long id,
        EndpointKind kind,
        Direction direction,
        String state,
        @Nullable Address local,
        @Nullable Address remote,
        Map<String, String> details) {
    /** Who began a connection. */
    public enum Direction {
        /** Neither side: the entry is a listener. */
        LISTENING,
        /** The peer. */
        INCOMING,
        /** This side. */
        OUTGOING
    }
}
