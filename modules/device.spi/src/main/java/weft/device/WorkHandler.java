package weft.device;

/**
 * Receives one queue pair's completions, inside {@link WorkQueue#poll} and nowhere else. A handler may post to, fail or
 * close any queue pair, its own included. It must not poll, close the work queue or throw.
 *
 * <p>Each queue completes in the order of posting. The first failure puts the queue pair in the error state: every
 * outstanding or later operation, signalled or not, then completes with {@link Status#FLUSHED}.
 */
public interface WorkHandler {
    /** A signalled send, write, read or atomic succeeded, and so did everything posted before it. */
    void onSent(long id);

    /** A send, write, read or atomic failed. */
    void onSendFailed(long id, Status status);

    /** A plain send filled a receive of a reliable queue pair. */
    default void onReceived(long id, int length) {}

    /**
     * A send or write with immediate data used up a receive.
     *
     * @param written true for a write, which leaves the receive's buffer untouched
     */
    default void onImmediate(long id, int length, int immediate, boolean written) {}

    /**
     * A datagram of {@code length} bytes lies {@link DatagramPair#HEADER} bytes into a receive. The other arguments are
     * the fields of its sender's {@link QueuePairAddress}.
     */
    default void onDatagram(long id, int length, long gidHigh, long gidLow, int lid, int number) {}

    /** The pair's {@link FrameRing} has a frame. The next call comes only after a frame has been consumed. */
    default void onFrameArrived() {}

    /** The pair's {@link FrameRing} had no room, and may have some now. */
    default void onFrameRoom() {}

    /** A receive failed. */
    void onReceiveFailed(long id, Status status);

    /**
     * The device itself put the queue pair in the error state: the peer has gone or broke the rules, or the adapter
     * failed. Called at most once, after every successful completion, and if possible before the flushed ones. A
     * device reports what it can see: hardware learns of a dead peer only by sending to it.
     *
     * @param detail what was seen, for people
     */
    void onBroken(Status status, String detail);
}
