package weft.sockets.link;

import java.net.InetSocketAddress;
import java.net.Socket;

/** The two ends of a TCP connection, which this side began if it is {@code outgoing}. */
public record Route(boolean outgoing, InetSocketAddress local, InetSocketAddress remote) {
    /** The device of a connection that is not on Weft. */
    public static final String KERNEL = "kernel";

    /** The ends of a connected socket. */
    public static Route of(boolean outgoing, Socket socket) {
        var local = new InetSocketAddress(socket.getLocalAddress(), socket.getLocalPort());
        return new Route(outgoing, local, (InetSocketAddress) socket.getRemoteSocketAddress());
    }

    /** The client's end. */
    public InetSocketAddress client() {
        return outgoing ? local : remote;
    }

    /** The server's end. */
    public InetSocketAddress server() {
        return outgoing ? remote : local;
    }

    /** An address as {@code HOST:PORT}, with no look-up. */
    public static String text(InetSocketAddress address) {
        String host = host(address);
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    static String host(InetSocketAddress address) {
        return address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
    }

    @Override
    public String toString() {
        return text(local) + (outgoing ? " -> " : " <- ") + text(remote);
    }
}
