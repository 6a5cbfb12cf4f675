package weft.provider.support.link;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.fabric.MappedWrites;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.ring.RingStream;

/** A link that carries bytes. Buffers are touched only during a call, and a call that throws has changed nothing more. */
public interface StreamLink extends Link {
    /** Takes as many bytes as there is room for. Called only while established, with the output open. */
    int write(MemorySegment source, long offset, int length);

    /** Whether {@link #write} would take a byte. */
    boolean writable();

    /** Moves up to {@code length} bytes that have arrived. Works until {@link #discard}. */
    int read(MemorySegment target, long offset, int length);

    /** As {@link #read}, without consuming. */
    int peek(MemorySegment target, long offset, int length);

    /** Consumes everything that has arrived, without copying it. */
    void skipAll();

    /** How many bytes have arrived and are unread. */
    int available();

    /** Whether {@link #available} is above 0. */
    default boolean readable() {
        return available() > 0;
    }

    /** The frame ring that carries the bytes, or null. The layer above may use it directly, with no {@link #flush}. */
    default @Nullable RingStream ring() {
        return null;
    }

    /** Whether the peer has ended its output in order, and nothing more will become available. */
    boolean inputEnded();

    /** Ends the output after what has been written. Called once, while established. */
    void shutdownOutput();

    /** Notes that the program has shut its input. */
    default void shutdownInput() {}

    /** Tells the peer of a framed message that was too long, or returns false if the protocol has no way to. */
    default boolean report(OversizedMessage message) {
        return false;
    }

    /** The link's mapped writes, if the protocol has them. They are called while established, with the lock held. */
    default @Nullable MappedWrites mapped() {
        return null;
    }
}
