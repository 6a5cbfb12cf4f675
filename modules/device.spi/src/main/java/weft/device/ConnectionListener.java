package weft.device;

import java.net.InetSocketAddress;

/** A listening connection identifier. Thread-safe. */
public interface ConnectionListener extends AutoCloseable {
    /** The bound address, with the port that was picked. */
    InetSocketAddress address();

    /** Whether an iWARP adapter listens, which may take the host's TCP port of the same number. */
    default boolean isIwarp() {
        return false;
    }

    /** Frees the port before it returns. Requests already handed over are unaffected. */
    @Override
    void close();
}
