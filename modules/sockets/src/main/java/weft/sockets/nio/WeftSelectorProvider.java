package weft.sockets.nio;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.Options;
import weft.sockets.route.Router;

/** TCP channels that use Weft when their peer does, the platform's for the rest, and selectors that hold both. */
public class WeftSelectorProvider extends SelectorProvider {
    private final Router router;
    private final SelectorProvider platform;

    /** Its channels follow this router's rules. */
    public WeftSelectorProvider(Router router) {
        this.router = router;
        this.platform = router.platform().channels();
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return new WeftSelector(this, platform.openSelector(), router.spinNanos());
    }

    @Override
    public SocketChannel openSocketChannel() {
        return new WeftSocketChannel(this, new ChannelState(router, null, new Options(router)));
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        boolean internet = Objects.requireNonNull(family) == StandardProtocolFamily.INET
                || (family == StandardProtocolFamily.INET6 && router.wildcard() instanceof Inet6Address);
        return internet
                ? new WeftSocketChannel(this, new ChannelState(router, family, new Options(router)))
                : platform.openSocketChannel(family);
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return new WeftServerSocketChannel(this, router, platform.openServerSocketChannel());
    }

    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        ServerSocketChannel kernel = platform.openServerSocketChannel(family);
        return family == StandardProtocolFamily.UNIX ? kernel : new WeftServerSocketChannel(this, router, kernel);
    }

    @Override
    public DatagramChannel openDatagramChannel() throws IOException {
        return platform.openDatagramChannel();
    }

    @Override
    public DatagramChannel openDatagramChannel(ProtocolFamily family) throws IOException {
        return platform.openDatagramChannel(family);
    }

    @Override
    public Pipe openPipe() throws IOException {
        return platform.openPipe();
    }

    @Override
    public @Nullable Channel inheritedChannel() throws IOException {
        return platform.inheritedChannel();
    }
}
