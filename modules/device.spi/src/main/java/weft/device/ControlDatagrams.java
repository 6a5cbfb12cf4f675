package weft.device;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A non-blocking UDP socket. */
public interface ControlDatagrams extends AutoCloseable {
    /** The bound address. */
    InetSocketAddress address();

    /** Sends one datagram, or returns false if there is no room for it. */
    boolean send(ByteBuffer source, InetSocketAddress target) throws IOException;

    /** Takes one datagram and returns its sender, or null if none is waiting. */
    @Nullable
    InetSocketAddress receive(ByteBuffer target) throws IOException;

    /** How many datagrams the system reports as dropped because the socket was full. Thread-safe. */
    long dropped();

    @Override
    void close();
}
