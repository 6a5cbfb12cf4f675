package weft.device;

import java.net.InetSocketAddress;

/** A listening connection identifier. Thread-safe. */
public interface ConnectionListener extends AutoCloseable {
    /** The bound address, with the port that was picked. */
    InetSocketAddress address();

    /** Frees the port before it returns. Requests already handed over are unaffected. */
    @Override
    void close();
}
