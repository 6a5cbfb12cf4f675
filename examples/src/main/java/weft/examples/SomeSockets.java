package weft.examples;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import weft.sockets.WeftSockets;

/** Puts two sockets on Weft, and leaves the JVM's others alone. */
public final class SomeSockets {
    private SomeSockets() {}

    /** Runs a server and its client in one thread, which a socket's buffers allow. */
    public static void main(String[] arguments) throws IOException {
        InetAddress host = InetAddress.getLoopbackAddress();
        try (ServerSocket listener = WeftSockets.serverSocketFactory().createServerSocket(0, 50, host);
                Socket client = WeftSockets.socketFactory().createSocket(host, listener.getLocalPort());
                Socket server = listener.accept()) {
            client.getOutputStream().write(42);
            IO.println(server.getInputStream().read() + " over " + server.getOption(WeftSockets.DEVICE));
        }
    }
}
