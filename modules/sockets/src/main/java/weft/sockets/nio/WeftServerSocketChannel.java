package weft.sockets.nio;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.sockets.route.BypassListener;

/** A server socket channel of the platform, whose connections may move to Weft. */
public class WeftServerSocketChannel extends ServerSocketChannel {
    private final WeftSelectorProvider provider;
    private final ServerSocketChannel kernel;
    private final Object stateLock = new Object();
    private @Nullable BypassListener bypasses;
    private @Nullable ServerSocket adaptor;

    /** Takes over a channel that is unbound and in blocking mode. */
    public WeftServerSocketChannel(WeftSelectorProvider provider, ServerSocketChannel kernel) {
        super(provider);
        this.provider = provider;
        this.kernel = kernel;
    }

    @Override
    public final ServerSocketChannel bind(@Nullable SocketAddress wanted, int backlog) throws IOException {
        BindException refusal;
        synchronized (stateLock) {
            var bound = (InetSocketAddress) kernel.bind(wanted, backlog).getLocalAddress();
            try {
                bypasses = BypassListener.open(
                        provider.router(), bound, kernel.getOption(StandardSocketOptions.SO_REUSEPORT));
                return this;
            } catch (BindException e) {
                refusal = e;
            }
        }
        close(); // The kernel's socket cannot be unbound.
        throw refusal;
    }

    @Override
    public final @Nullable SocketChannel accept() throws IOException {
        try {
            SocketChannel accepted = kernel.accept();
            return accepted == null ? null : adopt(accepted);
        } finally {
            closeWithKernel();
        }
    }

    /** The accept of the adaptor. */
    SocketChannel accept(int timeoutMillis) throws IOException {
        try {
            ServerSocket listener = kernel.socket();
            if (isOpen()) {
                listener.setSoTimeout(timeoutMillis);
            }
            return adopt(listener.accept().getChannel());
        } finally {
            closeWithKernel();
        }
    }

    private SocketChannel adopt(SocketChannel accepted) throws IOException {
        BypassListener listener;
        synchronized (stateLock) {
            listener = bypasses;
        }
        WeftSocketChannel channel = provider.wrap(accepted);
        try {
            channel.adopt(Objects.requireNonNull(listener).adopt(accepted.socket()));
        } catch (SocketException closedMeanwhile) {
            throw new AsynchronousCloseException();
        }
        return channel;
    }

    /** An interrupt closes the platform's channel. */
    private void closeWithKernel() throws IOException {
        if (!kernel.isOpen()) {
            close();
        }
    }

    /** The descriptor, as the JDK's own channels show it under the agent. */
    public final @Nullable FileDescriptor getFD() {
        synchronized (stateLock) {
            if (bypasses != null) {
                bypasses.exposeDescriptor();
            }
        }
        return provider.router().platform().descriptorOf(kernel);
    }

    /** As {@link #getFD}. */
    public final int getFDVal() {
        return provider.router().platform().numberOf(getFD());
    }

    ServerSocketChannel kernel() {
        return kernel;
    }

    @Override
    public final @Nullable SocketAddress getLocalAddress() throws IOException {
        return kernel.getLocalAddress();
    }

    @Override
    public final <T> ServerSocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        kernel.setOption(option, value);
        return this;
    }

    @Override
    public final <T> T getOption(SocketOption<T> option) throws IOException {
        return kernel.getOption(option);
    }

    @Override
    public final Set<SocketOption<?>> supportedOptions() {
        return kernel.supportedOptions();
    }

    @Override
    public final ServerSocket socket() {
        synchronized (stateLock) {
            if (adaptor == null) {
                adaptor = ServerSocketAdaptor.of(this);
            }
            return adaptor;
        }
    }

    @Override
    protected final void implConfigureBlocking(boolean block) throws IOException {
        kernel.configureBlocking(block);
    }

    @Override
    protected final void implCloseSelectableChannel() throws IOException {
        try {
            kernel.close();
        } finally {
            synchronized (stateLock) {
                if (bypasses != null) {
                    bypasses.close();
                }
            }
        }
    }

    @Override
    public final String toString() {
        return kernel.toString();
    }
}
