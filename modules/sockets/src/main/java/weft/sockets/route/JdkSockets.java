package weft.sockets.route;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.spi.SelectorProvider;
import org.jspecify.annotations.Nullable;

/** The JDK's own sockets, which the usual constructors no longer give once Weft's are the default. */
public interface JdkSockets {
    /** The source of channels and selectors. */
    SelectorProvider channels();

    /** A new socket that uses no proxy. */
    default Socket socket() throws IOException {
        return new Socket(Proxy.NO_PROXY);
    }

    /** A new, unbound server socket. */
    default ServerSocket serverSocket() throws IOException {
        return new ServerSocket();
    }

    /** The descriptor of a socket, server socket or channel from here, or null if the JDK does not show it. */
    default @Nullable FileDescriptor descriptorOf(Closeable socket) {
        return null;
    }

    /** The number of a descriptor from {@link #descriptorOf}, or -1. */
    default int numberOf(@Nullable FileDescriptor descriptor) {
        return -1;
    }
}
