package weft.sockets;

import java.net.SocketOption;
import java.nio.channels.spi.SelectorProvider;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;
import weft.sockets.net.WeftServerSocketFactory;
import weft.sockets.net.WeftSocketFactory;
import weft.sockets.nio.WeftSelectorProvider;
import weft.sockets.route.DeviceOption;
import weft.sockets.route.Router;

/**
 * Factories for a program that wants only some of its sockets on Weft; {@code weft run} covers all of them.
 *
 * <p>What they make behaves as the JDK's own does. A connection is on Weft from its first byte if both ends have it and the settings {@code
 * sockets.include} and {@code sockets.exclude} allow it, and TCP otherwise. The first call reads those settings, and
 * throws {@link IllegalArgumentException} if one is malformed.
 */
public final class WeftSockets {
    /**
     * A read-only option of a connected socket or channel from here: where it is now. That is {@code shm}, {@code verbs}, or {@code kernel} for
     * plain TCP. It is not among the {@code supportedOptions}, which are the JDK's.
     */
    public static final SocketOption<String> DEVICE = DeviceOption.WEFT_DEVICE;

    private static @Nullable SelectorProvider provider;

    private WeftSockets() {}

    /** Opens channels and selectors. Its selectors also take the JDK's channels; the JDK's do not take its. */
    public static synchronized SelectorProvider selectorProvider() {
        if (provider == null) {
            provider = new WeftSelectorProvider(router());
        }
        return provider;
    }

    /** Makes client sockets. */
    public static SocketFactory socketFactory() {
        return new WeftSocketFactory(router());
    }

    /** Makes server sockets, which take plain TCP clients too. */
    public static ServerSocketFactory serverSocketFactory() {
        return new WeftServerSocketFactory(router());
    }

    private static Router router() {
        SelectorProvider platform = SelectorProvider.provider();
        return Router.shared(() -> platform, true);
    }
}
