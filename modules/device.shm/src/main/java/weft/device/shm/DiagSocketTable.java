package weft.device.shm;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import weft.device.internal.SocketTable;
import weft.linux.SocketDiag;

/** Looks up a TCP peer's user through the kernel's sock_diag. Without native access it finds nothing. */
public final class DiagSocketTable implements SocketTable {

    @Override
    public @Nullable Row connection(InetSocketAddress local, InetSocketAddress remote) {
        SocketDiag.Description found = SocketDiag.isPermitted() ? SocketDiag.find(local, remote) : null;
        return found == null || found.remotePort() != remote.getPort()
                ? null
                : new Row(found.state(), found.userId(), found.inode() != 0);
    }

    @Override
    public @Nullable Row listener(InetSocketAddress local) {
        return connection(local, new InetSocketAddress(local.getAddress(), 0));
    }
}
