package weft.fabric;

import java.lang.foreign.MemorySegment;

/**
 * Room for one message that the program writes in place, from {@link Endpoint#tryClaim} until {@link #commit} or {@link
 * #abort}. An endpoint reuses one claim object. Writing outside the claimed bytes, or after their time, can garble or
 * fail this connection, but cannot reach another connection or crash the JVM.
 */
public interface Claim {
    /** The memory that holds the message. It may be on the heap, where it has no view as a {@code ByteBuffer}. */
    MemorySegment segment();

    /** Where the message starts in {@link #segment}: an address that is a multiple of 8. The bytes are not zeroed. */
    long offset();

    /** The message's length. */
    int length();

    /**
     * Sends the message.
     *
     * @throws FabricException if the endpoint has been closed or has ended meanwhile; nothing is then sent
     * @throws IllegalStateException if the claim is not open
     */
    void commit() throws FabricException;

    /** Gives the room back and sends nothing. Does nothing if the claim is not open. */
    void abort();
}
