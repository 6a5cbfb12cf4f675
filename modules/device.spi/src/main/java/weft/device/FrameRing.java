package weft.device;

import java.lang.foreign.MemorySegment;

/**
 * A ring of packed frames in each direction, for a device whose two ends share memory. A frame is copied in once and out
 * once, uses no work request or receive, and waits only for ring space. Every method needs the lock of the pair's {@link
 * WorkQueue}.
 *
 * <p>A frame is with the peer as soon as it is published, so it precedes everything that is posted to the pair later.
 * It overtakes work requests that have not completed. Frames that nobody reads hold up no work request.
 */
public interface FrameRing extends AutoCloseable {
    /** The most bytes in one frame. */
    int LONGEST = 32 * 1024;

    /** What {@link #next} returns when no frame has arrived. */
    int NONE = -1;

    /**
     * Finds room for the next frame. If there is none, {@link WorkHandler#onFrameRoom} follows once the peer has read
     * more. Room that is never published is simply used again.
     */
    boolean reserve(int length);

    /** Whether a frame of any length could be reserved. If not, the handler is told as for {@link #reserve}. */
    boolean hasRoom();

    /** Copies bytes to offset {@code at} of the reserved frame. */
    void put(int at, MemorySegment source, long offset, int length);

    /** Publishes the reserved frame with a tag of the caller's choice, and wakes the peer if it sleeps. */
    void publish(int length, int tag);

    /** Reserves, fills and publishes a frame, or returns false as {@link #reserve} does. */
    default boolean offer(MemorySegment source, long offset, int length, int tag) {
        if (!reserve(length)) {
            return false;
        }
        put(0, source, offset, length);
        publish(length, tag);
        return true;
    }

    /**
     * The outgoing ring, for a program that writes in place. The segment stays safe to touch for ever, and reaches no
     * other connection's memory.
     */
    MemorySegment outgoing();

    /** The offset of the reserved frame in {@link #outgoing}, a multiple of 8. Its bytes stay until it is published. */
    long claim();

    /** Ends a {@link #claim} that will not be published. */
    void abandon();

    /** Returns the length of the oldest unread frame, or {@link #NONE}. */
    int next();

    /** The tag of the frame that {@link #next} found. Untrusted. */
    int tag();

    /** Copies bytes from offset {@code from} of the frame that {@link #next} found. */
    void get(int from, MemorySegment target, long offset, int length);

    /** The incoming ring, read-only, and as safe as {@link #outgoing}. */
    MemorySegment incoming();

    /** The offset in {@link #incoming} of the frame that {@link #next} found, a multiple of 8. */
    long offset();

    /** Gives the space of the frame that {@link #next} found back to the peer. */
    void consume();

    /** The total length of the unread frames. */
    int unread();

    /** Copies from the unread frames as if they were one, starting at {@code from}, and returns the count. */
    int peek(int from, MemorySegment target, long offset, int length);

    /** Has the next poll call {@link WorkHandler#onFrameRoom}, for a caller that has paused a long copy. */
    void resumeLater();

    /**
     * Writes to the peer's memory before it returns, if that memory is mapped here and no work request is outstanding.
     *
     * @return false if the write has to be posted instead, and its completion then reports any failure
     */
    boolean writeRemote(MemorySegment source, long offset, int length, long remoteAddress, int remoteKey);

    /** As {@link #writeRemote}, for a read. */
    boolean readRemote(MemorySegment target, long offset, int length, long remoteAddress, int remoteKey);

    /** Frees the rings. Until then, the frames that had arrived can be read even though the pair has been closed. */
    @Override
    void close();
}
