package weft.fabric;

/**
 * Collects the completions of any number of endpoints. Polling the queue also drives their protocols, and a background
 * thread takes over when the program stops polling. The queue cannot overflow, because posts are refused first. The
 * queue and its endpoints are thread-safe under one shared lock, so threads that should run in parallel need a queue
 * each. On shared memory, the lock costs a thread that has the queue to itself no atomic instruction.
 */
public interface CompletionQueue extends AutoCloseable {
    /**
     * Replaces the batch's contents with what has completed, and returns their count. It never waits for a completion,
     * but it blocks while another thread holds the queue's lock. Steady traffic allocates nothing; a poll allocates
     * when an internal buffer has to grow, or when it handles a connection's set-up, end or failure.
     */
    int poll(Completions batch);

    /**
     * As {@link #poll(Completions)}, but if nothing has completed it waits as the queue's {@link WaitMode} says.
     *
     * @param timeoutNanos {@link Long#MAX_VALUE} for no limit
     * @return 0 if the time ran out, {@link #wakeUp} was called, an endpoint that refused {@link Endpoint#trySend} has
     *     room, or the queue is closed and has nothing outstanding
     */
    int await(Completions batch, long timeoutNanos) throws FabricException;

    /**
     * Hands the messages of the endpoints that {@linkplain EndpointOptions#withInPlaceReceives receive in place} to a
     * handler, and returns how many calls that made. Endpoints take turns. It never waits for a message.
     *
     * @param limit the most calls to make
     */
    int poll(MessageHandler handler, int limit);

    /**
     * As {@link #poll(MessageHandler, int)}, but if no message has arrived it waits.
     *
     * @return 0 if completions wait to be polled, or for any reason of {@link #await(Completions, long)}
     */
    int await(MessageHandler handler, int limit, long timeoutNanos) throws FabricException;

    /** Ends the current wait for completions or messages, or else the next. */
    void wakeUp();

    /**
     * The wait of a foreign event loop. Arranges for {@code action} to run once, at no cost until then, when {@link
     * #await(MessageHandler, int, long)} would return: there are completions or messages to poll, an endpoint that
     * refused a send has room, or {@link #wakeUp} was called, or the queue has been closed. The loop then polls, repeats
     * its refused sends, and calls this again. A call replaces an earlier registration of the same action.
     *
     * <p>The action runs on any thread, even inside this call, with the queue's lock held. So it may only wake another
     * thread or hand work to one, as {@code Selector.wakeup} and {@code Executor.execute} do.
     *
     * @return false, having registered nothing, if there is such work already, so that the loop must not sleep
     * @throws FabricException with {@link Reason#CLOSED} once the queue is closed and has nothing left to poll
     */
    boolean notifyWhenReady(Runnable action) throws FabricException;

    /** Closes the queue's endpoints, without waiting. Their last completions can still be polled. */
    @Override
    void close();
}
