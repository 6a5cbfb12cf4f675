package weft.device;

import java.lang.foreign.MemorySegment;

/**
 * What reliable and datagram queue pairs share. Every method needs the lock of the pair's {@link WorkQueue}.
 *
 * <p>A post returns false, having done nothing, when its queue is full. Posts may be held back until {@link #flush}.
 */
public interface QueuePair extends AutoCloseable {
    /** The address to give to peers. */
    QueuePairAddress address();

    /** How many bytes an inline post can always carry. */
    int inlineLimit();

    /** Posts a receive. Allowed before the pair is connected. */
    boolean receive(long id, MemorySegment buffer, long offset, int length, int localKey);

    /** Posts {@code count} receives without a buffer, or none. They all complete with the id 0. */
    boolean receiveEmpty(int count);

    /** Hands everything posted so far to the adapter or the peer. Call it once after a batch of posts. */
    void flush();

    /** Enters the error state, so that the next polls flush everything outstanding. */
    void fail();

    /**
     * Destroys the pair. Once this returns its handler is not called again, its buffers are not touched, and what was
     * outstanding is forgotten. What had completed still reaches the peer.
     */
    @Override
    void close();
}
