package weft.fabric;

import java.lang.foreign.MemorySegment;

/**
 * Takes the messages of endpoints that {@linkplain EndpointOptions#withInPlaceReceives receive in place}. A handler runs
 * inside {@link CompletionQueue#poll(MessageHandler, int)}, and other threads' calls on the queue wait for it. It may
 * send and close. Polling or waiting on the same queue throws {@link IllegalStateException}. An exception from the
 * handler reaches the poll's caller, and the message counts as handled.
 */
@FunctionalInterface
public interface MessageHandler {
    /**
     * Handles one message, which starts at an address that is a multiple of 8. The read-only bytes are valid only during
     * the call; later they are other bytes of this connection, or gone. A hostile peer on shared memory can change them
     * meanwhile, so read each field once. The segment may be on the heap, where it has no view as a {@code ByteBuffer}.
     */
    void onMessage(Endpoint source, MemorySegment segment, long offset, int length);

    /** Handles the notification of a {@linkplain RemoteAccess#writeAndNotify write} of this length. */
    default void onNotified(Endpoint source, int length, int value) {}

    /**
     * Follows an endpoint's last message, unless the program has closed the endpoint. {@link Endpoint#failure} is null if
     * the peer closed in order.
     */
    default void onEnd(Endpoint source) {}
}
