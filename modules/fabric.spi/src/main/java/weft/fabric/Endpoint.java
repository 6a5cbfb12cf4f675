package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a {@code MESSAGE} or {@code STREAM} connection. The package's documentation has the rules for posts. */
public interface Endpoint extends AutoCloseable {
    /** The most bytes in a message of {@link #trySend} or {@link #tryClaim}. */
    int LONGEST_COPIED = 32 * 1024;

    /** A number that is unique in the fabric. */
    long id();

    /** Whether the endpoint carries messages or a stream. */
    EndpointKind kind();

    /** The endpoint's current state. */
    EndpointState state();

    /** Why the endpoint {@linkplain EndpointState#FAILED failed}, or null. */
    @Nullable
    FabricException failure();

    /** This end, with the device in use; null until a route has been found. */
    @Nullable
    Address localAddress();

    /** The other end; once connected, with the device in use. */
    Address remoteAddress();

    /** The private data of the peer's request, acceptance or rejection. Untrusted. */
    byte[] peerPrivateData();

    /**
     * Waits until the endpoint is no longer connecting. The options' time-out bounds the wait.
     *
     * @throws FabricException if it never became connected
     */
    void awaitConnected() throws FabricException;

    /**
     * Posts a message, or bytes of the stream. It completes as {@link CompletionKind#SENT} when the buffer may be used
     * again; as with a socket, that does not say that the peer has read it. Data waits for the peer's receives.
     */
    boolean send(MemorySegment source, long offset, int length, long context);

    /**
     * Posts a send of each buffer from index {@code from} on, as far as there is room, for little more than the cost of
     * a single send. Buffer {@code i} completes with the context {@code firstContext + i}.
     *
     * @return how many were posted
     */
    int sendEach(Buffers buffers, int from, long firstContext);

    /**
     * Sends a message of at most {@link #LONGEST_COPIED} bytes by copying it now, in order with the posted operations.
     * There is no completion, and the buffer may be confined. This is the fastest way to send a small message.
     *
     * @return false if there is no room or the endpoint is still connecting. A wait on the queue then returns once
     *     there is room
     * @throws FabricException if the endpoint has been closed, the peer has closed or the connection has failed
     * @throws UnsupportedOperationException unless this is a {@code MESSAGE} endpoint
     */
    boolean trySend(MemorySegment source, long offset, int length) throws FabricException;

    /** As {@link #trySend(MemorySegment, long, int)}, for one message that is a header followed by a body. */
    boolean trySend(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment body,
            long bodyOffset,
            int bodyLength)
            throws FabricException;

    /**
     * As {@link #trySend(MemorySegment, long, int)}, for a message that the program writes in place. While the claim is
     * open, any other send or remote operation on this endpoint throws {@link IllegalStateException}. Closing the
     * endpoint drops an open claim.
     *
     * @return null if there is no room
     */
    @Nullable
    Claim tryClaim(int length) throws FabricException;

    /**
     * Posts a receive. It completes as {@link CompletionKind#RECEIVED} with one message, or with at least one byte of
     * the stream; or as {@link CompletionKind#END} once the peer has finished and everything has been received. A
     * message that is too long for the buffer fails the receive, and the connection, with
     * {@link Reason#MESSAGE_TOO_LONG}. A sender that is still connected fails with the same reason.
     */
    boolean receive(MemorySegment target, long offset, int length, long context);

    /**
     * Posts a receive into each buffer from index {@code from} on, as {@link #sendEach} posts sends.
     *
     * @return how many were posted
     */
    default int receiveEach(Buffers buffers, int from, long firstContext) {
        Objects.checkFromToIndex(from, buffers.size(), buffers.size());
        int i = from;
        while (i < buffers.size()
                && receive(buffers.segment(i), buffers.offset(i), buffers.length(i), firstContext + i)) {
            i++;
        }
        return i - from;
    }

    /** Why the latest refused send or remote operation was refused. For the sending thread. */
    default Backpressure sendBackpressure() {
        return Backpressure.NONE;
    }

    /** Why the latest refused receive was refused. For the receiving thread. */
    default Backpressure receiveBackpressure() {
        return Backpressure.NONE;
    }

    /**
     * Returns the stream's non-blocking, socket-like interface.
     *
     * @throws UnsupportedOperationException unless this is a {@code STREAM} endpoint
     */
    ByteStream stream();

    /**
     * Operations on the peer's memory.
     *
     * @throws UnsupportedOperationException unless this is a {@code MESSAGE} endpoint of a provider that has any
     */
    RemoteAccess remote();

    /**
     * Direct writes beside a stream.
     *
     * @throws UnsupportedOperationException unless this is a {@code STREAM} endpoint with {@link
     *     Capability#MAPPED_WRITES}
     */
    MappedWrites mappedWrites();

    /**
     * Starts an orderly close, and returns at once. Accepted sends still leave, and then the peer sees the end. If
     * delivery stalls for the setting {@code close_timeout} the endpoint fails. Unread data is dropped. Receives still
     * pending, and anything posted later, fail with {@link Reason#CLOSED}. Closing while connecting gives up the
     * attempt, unless sends are waiting for it.
     */
    @Override
    void close();

    /**
     * Closes the endpoint, and waits until the close has finished.
     *
     * @throws FabricException if the endpoint failed, so that accepted data may not have arrived
     */
    void closeAndWait() throws FabricException;

    /** Closes at once. Pending operations fail with {@link Reason#CLOSED}, and the peer sees a failure, not an end. */
    void abort();
}
