package weft.bench.peer;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import weft.bench.process.SelfSigned;

/** The JDK's {@link SSLSocket} on loopback TCP, with mutual TLS 1.3 and the default cipher suite. */
final class SslSocketTraffic extends PeerTraffic {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private final Path rendezvous;
    private final SSLContext context;
    private final byte[] payload;
    private final byte[] inbox;
    private final @Nullable SSLServerSocket listener;
    private @Nullable Socket socket;

    SslSocketTraffic(Side side) throws IOException {
        rendezvous = side.directory().resolve("port");
        payload = new byte[side.size()];
        inbox = new byte[side.size()];
        var files = new SelfSigned(side.directory());
        if (side.initiates()) {
            context = files.create(LOOPBACK.getHostAddress()).context();
            listener = (SSLServerSocket) context.getServerSocketFactory().createServerSocket(0, 1, LOOPBACK);
            listener.setNeedClientAuth(true);
            Files.writeString(rendezvous, Integer.toString(listener.getLocalPort()));
        } else {
            context = files.context();
            listener = null;
        }
    }

    @Override
    void connect() throws IOException {
        try (listener) {
            socket = listener != null
                    ? listener.accept()
                    : context.getSocketFactory().createSocket(LOOPBACK, Integer.parseInt(Files.readString(rendezvous)));
        }
        socket.setTcpNoDelay(true);
        ((SSLSocket) socket).startHandshake();
    }

    @Override
    public void send() throws IOException {
        Objects.requireNonNull(socket).getOutputStream().write(payload);
    }

    @Override
    public boolean receive() throws IOException {
        if (Objects.requireNonNull(socket).getInputStream().readNBytes(inbox, 0, inbox.length) < inbox.length) {
            throw new EOFException("the peer closed early");
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        if (socket != null) {
            socket.close();
        }
    }
}
