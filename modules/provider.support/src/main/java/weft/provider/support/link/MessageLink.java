package weft.provider.support.link;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;
import weft.provider.support.ring.RingMessages;

/**
 * A link that carries messages. Its {@link #pump} works through {@link Session#sends} and {@link Session#receives}, and
 * completes them. The endpoint ends or fails whatever is left after the link has been released and pumped.
 */
public interface MessageLink extends Link {
    /**
     * The link's frame ring, or null if it has none. Asked once the link is established. While no operation is pending
     * in a direction, the endpoint uses the ring itself, until {@link #discard}.
     */
    default @Nullable RingMessages ring() {
        return null;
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
