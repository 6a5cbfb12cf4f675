package weft.fabric;

/**
 * Where the operations of any number of endpoints complete. Polling it is what drives them fastest; a background thread
 * steps in when nobody does. It cannot overflow, since posts are refused first. Thread-safe, under one lock that its
 * endpoints share: for parallel work, use a queue for each thread.
 */
public interface CompletionQueue extends AutoCloseable {
    /** Replaces the batch's contents with what has completed, and returns their count. Never blocks or allocates. */
    int poll(Completions batch);

    /**
     * As {@link #poll}, but if nothing has completed it spins briefly and then sleeps.
     *
     * @param timeoutNanos {@link Long#MAX_VALUE} for no limit
     * @return 0 if the time ran out, {@link #wakeUp} was called, or the queue is closed and has nothing outstanding
     */
    int await(Completions batch, long timeoutNanos) throws FabricException;

    /** Ends the current {@link #await}, or else the next. */
    void wakeUp();

    /** Closes its endpoints, without waiting. Their last completions can still be polled. */
    @Override
    void close();
}
