package weft.device.shm.system;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.internal.SocketFiles;
import weft.linux.SystemCallException;

/**
 * Puts a provider's control sockets in {@code shm.directory}. Like TCP's, they are open to every user who can reach
 * them.
 */
public final class ControlFiles implements SocketFiles {
    /** The longest name leaves room for only one more character. */
    private static final String PREFIX = "c";

    private final SocketNames names;

    public ControlFiles(Path directory) {
        names = new SocketNames(directory, true);
    }

    @Override
    public @Nullable Runnable claim(InetSocketAddress local, Binder binder) throws IOException {
        SocketNames.Bound reserved;
        try {
            reserved = names.reserve(PREFIX + PortNames.name(local.getAddress(), local.getPort()));
        } catch (SystemCallException e) {
            throw ShmFailures.of("create a socket", e);
        }
        if (reserved == null || reserved.file() == null) {
            return null;
        }
        try {
            binder.bind(reserved.file());
            names.share(reserved);
            return reserved::close;
        } catch (IOException | RuntimeException e) {
            reserved.close();
            throw e;
        }
    }

    @Override
    public List<Path> find(InetSocketAddress remote) {
        return List.of(
                Path.of(names.resolve(PREFIX + PortNames.name(remote.getAddress(), remote.getPort()))),
                Path.of(names.resolve(PREFIX + PortNames.wildcard(remote.getPort()))));
    }
}
