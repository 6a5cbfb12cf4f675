package weft.device.internal;

import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.PlatformChannels;
import weft.base.concurrent.Tasks;
import weft.device.ControlListener;
import weft.device.ControlSocket;

/** Listens on a TCP port, and on the {@linkplain SocketFiles file} that stands for it. */
record TwinListener(ControlListener tcp, ControlListener file, Runnable removeFile, AtomicBoolean closed)
        implements ControlListener {
    private static final int FREE_PORTS_TO_TRY = 16;

    static ControlListener open(SystemHost host, SocketFiles files, InetSocketAddress local, Runnable onReady)
            throws IOException {
        for (int tries = local.getPort() == 0 ? FREE_PORTS_TO_TRY : 1; tries > 0; tries--) {
            ControlListener tcp = SystemListener.open(host, local, onReady);
            ControlListener both = null;
            try {
                both = addFile(host, files, tcp, onReady);
                if (both != null) {
                    return both;
                }
            } finally {
                if (both == null) {
                    tcp.close();
                }
            }
        }
        throw new BindException("Address already in use");
    }

    private static @Nullable ControlListener addFile(
            SystemHost host, SocketFiles files, ControlListener tcp, Runnable onReady) throws IOException {
        ServerSocketChannel channel = PlatformChannels.provider().openServerSocketChannel(StandardProtocolFamily.UNIX);
        Runnable removeFile = null;
        ControlListener both = null;
        try {
            removeFile = files.claim(
                    tcp.address(), path -> channel.bind(UnixDomainSocketAddress.of(path), Integer.MAX_VALUE));
            if (removeFile != null) {
                both = new TwinListener(
                        tcp, SystemListener.on(host, channel, tcp.address(), onReady), removeFile, new AtomicBoolean());
            }
            return both;
        } finally {
            if (both == null) {
                Tasks.closeQuietly(channel);
                if (removeFile != null) {
                    removeFile.run();
                }
            }
        }
    }

    @Override
    public InetSocketAddress address() {
        return tcp.address();
    }

    @Override
    public @Nullable ControlSocket accept() throws IOException {
        ControlSocket socket = file.accept();
        return socket != null ? socket : tcp.accept();
    }

    @Override
    public void pause(boolean paused) {
        tcp.pause(paused);
        file.pause(paused);
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            removeFile.run();
            file.close();
            tcp.close();
        }
    }
}
