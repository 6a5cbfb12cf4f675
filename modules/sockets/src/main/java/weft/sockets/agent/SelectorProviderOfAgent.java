package weft.sockets.agent;

import java.lang.reflect.Constructor;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.sockets.nio.WeftSelectorProvider;
import weft.sockets.nio.WeftServerSocketChannel;
import weft.sockets.nio.WeftSocketChannel;
import weft.sockets.route.Router;

/** The class that the JDK instantiates by name. Its channels show their descriptors as the JDK's own do. */
public final class SelectorProviderOfAgent extends WeftSelectorProvider {
    private static final String SELECTABLE = "sun.nio.ch.SelChImpl";

    private static volatile @Nullable Parts prepared;

    private final Parts parts;

    private record Parts(
            Router router,
            Constructor<? extends WeftSocketChannel> channel,
            Constructor<? extends WeftServerSocketChannel> listener) {}

    /** Needs what {@link Installer} has prepared. */
    public SelectorProviderOfAgent() {
        super(parts().router());
        parts = parts();
    }

    static void prepare(Router router, InternalsLoader loader) throws NoSuchMethodException {
        prepared = new Parts(
                router,
                loader.extend(WeftSocketChannel.class, SELECTABLE, true),
                loader.extend(WeftServerSocketChannel.class, SELECTABLE, false));
    }

    static boolean isInstalled() {
        return prepared != null;
    }

    private static Parts parts() {
        Parts known = prepared;
        if (known == null) {
            throw new IllegalStateException("this provider works only with -javaagent:weft-agent.jar");
        }
        return known;
    }

    @Override
    protected WeftSocketChannel wrap(SocketChannel kernel) {
        return JdkPlatform.make(parts.channel(), this, kernel);
    }

    @Override
    protected WeftServerSocketChannel wrap(ServerSocketChannel kernel) {
        return JdkPlatform.make(parts.listener(), this, kernel);
    }
}
