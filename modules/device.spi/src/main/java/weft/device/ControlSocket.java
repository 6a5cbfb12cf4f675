package weft.device;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A non-blocking TCP connection with {@code TCP_NODELAY} and {@code SO_KEEPALIVE}. One thread at a time may use it. */
public interface ControlSocket extends AutoCloseable {
    /**
     * Replaces what is watched for. {@code onReady} runs on the {@link Host}'s thread for as long as the socket is ready
     * in a watched way, or has failed. A connection attempt that has ended counts as writable.
     */
    void watch(boolean readable, boolean writable, Runnable onReady);

    /** Returns whether the connection is up, or throws why it never will be. */
    boolean finishConnect() throws IOException;

    /**
     * Who holds the other end, once connected. Returns null while that is being found out; the socket is not reported as
     * ready meanwhile, so the caller asks again when it next is. By default the kernel cannot tell.
     */
    default @Nullable PeerUser peerUser() {
        return new PeerUser.Elsewhere();
    }

    /** Returns the bytes read, which may be 0, or -1 at the end. */
    int read(ByteBuffer target) throws IOException;

    /** Returns the bytes written, which may be 0. */
    int write(ByteBuffer source) throws IOException;

    /** This end, once connected. */
    InetSocketAddress localAddress();

    /** The other end. */
    InetSocketAddress remoteAddress();

    @Override
    void close();
}
