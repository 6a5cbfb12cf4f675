package weft.device;

import org.jspecify.annotations.Nullable;

/**
 * How to make a queue pair.
 *
 * @param queue where both directions report
 * @param handler who is told
 * @param sendDepth entries in the send queue
 * @param receiveDepth entries in the receive queue; unused with {@code shared}
 * @param inline how many inline bytes are wanted; the device may grant more or fewer
 * @param shared where receives come from instead, or null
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
