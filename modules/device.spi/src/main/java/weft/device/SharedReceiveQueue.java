package weft.device;

import java.lang.foreign.MemorySegment;

/**
 * Receives that several queue pairs draw from. Each completes at the handler of the pair that used it; those not yet
 * taken stay here when a pair fails. A failed pair reports what it has taken by the next poll; an adapter that needs
 * longer puts such a receive back if the pair is closed first. Every method needs the lock of its {@link WorkQueue}.
 */
public interface SharedReceiveQueue extends AutoCloseable {
    /** Posts a receive, at once, or returns false if the queue is full. */
    boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey);

    /** Whether {@link ReliablePair#receiveOwn} and {@link #withdraw} work. Hardware offers neither. */
    default boolean allowsOwnReceives() {
        return false;
    }

    /** Takes back the oldest unused receive and returns its id, or returns -1 if none can be taken back. */
    default long withdraw() {
        return -1;
    }

    /** Forgets the unused receives. Close its queue pairs first. */
    @Override
    void close();
}
