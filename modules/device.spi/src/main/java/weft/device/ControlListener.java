package weft.device;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A non-blocking TCP listener. In each round of its {@link Host}, listeners are served before other sockets. */
public interface ControlListener extends AutoCloseable {
    /** The bound address. */
    InetSocketAddress address();

    /** Returns the next connection, or null if none is waiting. */
    @Nullable
    ControlSocket accept() throws IOException;

    /** Stops or resumes the readiness callback, as when descriptors have run out. */
    void pause(boolean paused);

    /** Frees the port before it returns. */
    @Override
    void close();
}
