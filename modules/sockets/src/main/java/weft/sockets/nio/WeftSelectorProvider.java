package weft.sockets.nio;

import java.io.IOException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channel;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import org.jspecify.annotations.Nullable;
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
    public SocketChannel openSocketChannel() throws IOException {
        return wrap(platform.openSocketChannel());
    }

    @Override
    public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
        SocketChannel kernel = platform.openSocketChannel(family);
        return family == StandardProtocolFamily.UNIX ? kernel : wrap(kernel);
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return wrap(platform.openServerSocketChannel());
    }

    @Override
    public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
        ServerSocketChannel kernel = platform.openServerSocketChannel(family);
        return family == StandardProtocolFamily.UNIX ? kernel : wrap(kernel);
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

    /** Puts one of Weft's channels in front of one of the platform's. */
    protected WeftSocketChannel wrap(SocketChannel kernel) {
        return new WeftSocketChannel(this, kernel);
    }

    /** Puts one of Weft's listeners in front of one of the platform's. */
    protected WeftServerSocketChannel wrap(ServerSocketChannel kernel) {
        return new WeftServerSocketChannel(this, kernel);
    }

    Router router() {
        return router;
    }
}
