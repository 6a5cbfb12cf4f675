package weft.fabric;

import java.lang.foreign.MemorySegment;

/**
 * A stream as a non-blocking socket: calls move what they can and return, with no completion. They touch the buffer
 * only while they run, so it may be confined. While posted sends or receives are pending, these calls move no bytes in
 * the same direction.
 */
public interface ByteStream {
    /** A read would return bytes or the end, or throw. */
    int READABLE = 1;

    /** A write would take bytes, or throw. */
    int WRITABLE = 2;

    /** The connection is over, in order or not. */
    int HANG_UP = 4;

    /** The connection has failed. */
    int ERROR = 8;

    /** What a read returns at the end of the stream. */
    int END = -1;

    /**
     * Writes as much as there is room for, and returns that count, which may be 0.
     *
     * @throws FabricException if output is shut, the peer has closed or the connection has failed
     */
    int write(MemorySegment source, long offset, int length) throws FabricException;

    /** As {@link #write(MemorySegment, long, int)}, gathering from each buffer in turn. */
    long write(Buffers sources) throws FabricException;

    /**
     * Reads what has arrived, and returns its count, which may be 0, or {@link #END}.
     *
     * @throws FabricException once everything that arrived before a failure has been read
     */
    int read(MemorySegment target, long offset, int length) throws FabricException;

    /**
     * Combines an {@link #await} for {@link #READABLE} with a {@link #read(MemorySegment, long, int) read}, for less
     * than the cost of the two. Returns 0 if the time runs out.
     */
    int readWithin(MemorySegment target, long offset, int length, long timeoutNanos) throws FabricException;

    /** As {@link #read(MemorySegment, long, int)}, scattering into each buffer in turn. */
    long read(Buffers targets) throws FabricException;

    /** As {@link #read(MemorySegment, long, int)}, leaving the bytes to be read again. */
    int peek(MemorySegment target, long offset, int length) throws FabricException;

    /** How many bytes could be read now. */
    int available();

    /** Returns which of {@link #READABLE}, {@link #WRITABLE}, {@link #HANG_UP} and {@link #ERROR} hold now. */
    int readiness();

    /**
     * Waits, spinning briefly and then sleeping, until any of {@code wanted} holds. Closing the endpoint makes all but
     * {@link #ERROR} hold.
     *
     * @param timeoutNanos {@link Long#MAX_VALUE} for no limit
     * @return the readiness, which has none of {@code wanted} if the time ran out
     */
    int await(int wanted, long timeoutNanos) throws FabricException;

    /**
     * Arranges for {@code action} to run once, when any of {@code wanted} holds, at no cost until then. A call replaces
     * an earlier registration of the same action, and a {@code wanted} of 0 cancels it. The action runs on any thread
     * with the queue's lock held, so it may only wake another thread or hand work to one.
     *
     * @return false, having registered nothing, if any of {@code wanted} holds already
     */
    boolean notifyWhen(int wanted, Runnable action);

    /** Ends the output after everything accepted so far, without waiting. Reading goes on. */
    void shutdownOutput();

    /** Makes reads return {@link #END} when they would have returned 0. The peer is not told, and writing goes on. */
    void shutdownInput();
}
