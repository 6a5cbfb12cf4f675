package weft.fabric;

import java.lang.foreign.MemorySegment;

/** Receives that many endpoints draw from, so that a server's buffers do not grow with its peers. */
public interface SharedReceives extends AutoCloseable {
    /**
     * Posts a receive for whichever endpoint gets a message first; {@link Completions#source} is that endpoint's id.
     */
    boolean receive(MemorySegment target, long offset, int length, long context);

    /** Fails the unused receives, and any endpoint that still draws from them, with {@link Reason#CLOSED}. */
    @Override
    void close();
}
