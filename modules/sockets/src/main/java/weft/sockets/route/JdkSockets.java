package weft.sockets.route;

import java.io.IOException;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.spi.SelectorProvider;
import java.util.function.Consumer;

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

    /** Arranges for an action at exit. It is told whether the program's own shutdown hooks have finished. */
    default void atExit(Consumer<Boolean> action) {
        try {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> action.accept(false), "weft-sockets-exit"));
        } catch (IllegalStateException alreadyExiting) {
            // Sockets opened by a shutdown hook have only SO_LINGER to wait for their last bytes.
        }
    }
}
