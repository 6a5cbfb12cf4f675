package weft.provider.support.link;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;
import weft.provider.support.progress.Operation;

/**
 * A link that carries messages. Its {@link #pump} works through {@link Session#sends} and {@link Session#receives}, and
 * completes them. The endpoint ends or fails whatever is left after the link has been released and pumped.
 */
public interface MessageLink extends Link {
    /**
     * A short cut past {@link Session#sends}, tried when that is empty and the link established. {@link #flush} follows.
     *
     * @return true if the whole message has been taken, so that the buffer is free; false if nothing was done
     */
    default boolean sendNow(MemorySegment source, long offset, int length) {
        return false;
    }

    /**
     * A short cut for an operation on the peer's memory, tried as {@link #sendNow} is.
     *
     * @return true if it has succeeded; false if it has to be queued
     */
    default boolean accessNow(
            Operation.Type type, MemorySegment buffer, long offset, int length, long remoteAddress, int remoteKey) {
        return false;
    }

    /** Whether buffers inside a {@link Region} save this link a copy. Asked once it is established. */
    default boolean prefersRegions() {
        return false;
    }

    /** See {@link RemoteAccess#expose}. */
    default RemoteRegion expose(Region region) throws IOException {
        throw new UnsupportedOperationException("this provider has no remote access");
    }
}
