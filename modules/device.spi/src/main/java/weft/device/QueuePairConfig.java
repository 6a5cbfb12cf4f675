package weft.device;

import org.jspecify.annotations.Nullable;

/**
 * How to make a queue pair.
 *
 * @param queue the completion queue for sends and receives
 * @param handler receives the completions
 * @param sendDepth entries in the send queue
 * @param receiveDepth entries in the receive queue; unused with {@code shared}
 * @param inline how many inline bytes are wanted; the device may grant more or fewer
 * @param shared the shared queue that supplies the receives, or null
 */
public record QueuePairConfig(
        WorkQueue queue,
        WorkHandler handler,
        int sendDepth,
        int receiveDepth,
        int inline,
        @Nullable SharedReceiveQueue shared) {
    /** A queue pair with its own receives. */
    public QueuePairConfig(WorkQueue queue, WorkHandler handler, int sendDepth, int receiveDepth, int inline) {
        this(queue, handler, sendDepth, receiveDepth, inline, null);
    }
}
