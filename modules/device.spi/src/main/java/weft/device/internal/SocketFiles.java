package weft.device.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Unix sockets that stand for TCP's loopback between processes that share a directory but no network. Thread-safe. */
public interface SocketFiles {
    /**
     * Creates a listener's file with the binder. Returns the action that removes it, or null if the address is taken.
     */
    @Nullable
    Runnable claim(InetSocketAddress local, Binder binder) throws IOException;

    /** Where a listener for this address may be, best first. */
    List<Path> find(InetSocketAddress remote);

    /** Binds a socket to a file. */
    @FunctionalInterface
    interface Binder {
        /** Binds to the file, which exists already only if a stale file could not be removed. */
        void bind(Path file) throws IOException;
    }
}
