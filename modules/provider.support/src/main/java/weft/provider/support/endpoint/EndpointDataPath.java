package weft.provider.support.endpoint;

import java.util.function.Function;
import weft.fabric.Endpoint;
import weft.provider.support.link.Link;
import weft.provider.support.link.Session;

/** The part of an endpoint that moves data, as its {@link EndpointLifecycle} drives it. Every method needs the queue's lock. */
interface EndpointDataPath extends Endpoint {
    /** Makes the link, inside a framing layer if it is of the other kind, and keeps it for the data path. */
    Link adopt(Session session, Function<Session, Link> factory);

    /** Moves data between the link and the pending operations, in any phase until the link is discarded. */
    void transfer();

    /** Notes that the link is established. */
    default void onUp() {}

    /** Notes that the link has been released, or that the program has closed. */
    default void onEnding() {}

    /** Whether a close must wait for a handler that is reading a message in the link's memory. The endpoint is pumped again afterwards. */
    default boolean defersClose() {
        return false;
    }

    /** Notes new input, and returns whether it needs no pump, because it just waits in the link for the program. */
    boolean takeInput();

    /** The count of queued sends plus the bytes written. The stall detector samples it without the lock. */
    long accepted();

    /** Whether the link keeps the program's data waiting. */
    boolean isHeldUp();
}
