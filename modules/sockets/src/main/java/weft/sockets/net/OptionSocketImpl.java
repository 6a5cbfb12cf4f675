package weft.sockets.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.ClosedChannelException;

/** A socket implementation that has options and nothing else. It turns the JDK's numbered options into typed ones. */
public abstract class OptionSocketImpl extends SocketImpl {
    private volatile int timeoutMillis;

    /** Starts without a time-out. */
    protected OptionSocketImpl() {}

    /** The JDK's socket, which alone can name the option behind {@link #SO_OOBINLINE}. */
    protected Socket kernel() throws SocketException {
        throw new SocketException("Unknown option " + SO_OOBINLINE);
    }

    /** {@code SO_TIMEOUT}. */
    public final int timeoutMillis() {
        return timeoutMillis;
    }

    @Override
    @SuppressWarnings("unchecked") // The value is checked against the option's type further on.
    public void setOption(int id, Object value) throws SocketException {
        try {
            if (id == SO_TIMEOUT) {
                timeoutMillis = (Integer) value;
            } else if (id == SO_OOBINLINE) {
                kernel().setOOBInline((Boolean) value);
            } else {
                setOption((SocketOption<Object>) typed(id), id == SO_LINGER && value instanceof Boolean ? -1 : value);
            }
        } catch (IOException e) {
            throw translate(e);
        }
    }

    @Override
    public Object getOption(int id) throws SocketException {
        try {
            return switch (id) {
                case SO_TIMEOUT -> timeoutMillis;
                case SO_OOBINLINE -> kernel().getOOBInline();
                default -> getOption(typed(id));
            };
        } catch (IOException e) {
            throw translate(e);
        }
    }

    private static SocketOption<?> typed(int id) throws SocketException {
        return switch (id) {
            case TCP_NODELAY -> StandardSocketOptions.TCP_NODELAY;
            case SO_REUSEADDR -> StandardSocketOptions.SO_REUSEADDR;
            case SO_REUSEPORT -> StandardSocketOptions.SO_REUSEPORT;
            case IP_TOS -> StandardSocketOptions.IP_TOS;
            case SO_LINGER -> StandardSocketOptions.SO_LINGER;
            case SO_SNDBUF -> StandardSocketOptions.SO_SNDBUF;
            case SO_RCVBUF -> StandardSocketOptions.SO_RCVBUF;
            case SO_KEEPALIVE -> StandardSocketOptions.SO_KEEPALIVE;
            default -> throw new SocketException("Unknown option " + id);
        };
    }

    private static SocketException translate(IOException e) {
        return e instanceof SocketException same
                ? same
                : new SocketException(e instanceof ClosedChannelException ? "Socket is closed" : e.getMessage(), e);
    }

    private static SocketException unsupported() {
        return new SocketException("Operation not supported");
    }

    @Override
    protected void create(boolean stream) throws IOException {}

    @Override
    protected final void connect(String host, int port) throws IOException {
        connect(new InetSocketAddress(host, port), 0);
    }

    @Override
    protected final void connect(InetAddress host, int port) throws IOException {
        connect(new InetSocketAddress(host, port), 0);
    }

    @Override
    protected void connect(SocketAddress remote, int timeout) throws IOException {
        throw unsupported();
    }

    @Override
    protected void bind(InetAddress host, int port) throws IOException {
        throw unsupported();
    }

    @Override
    protected void listen(int backlog) throws IOException {
        throw unsupported();
    }

    @Override
    protected void accept(SocketImpl connection) throws IOException {
        throw unsupported();
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        throw unsupported();
    }

    @Override
    protected OutputStream getOutputStream() throws IOException {
        throw unsupported();
    }

    @Override
    protected int available() throws IOException {
        throw unsupported();
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        throw unsupported();
    }

    @Override
    protected void close() throws IOException {}
}
