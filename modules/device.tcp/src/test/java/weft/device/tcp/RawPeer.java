package weft.device.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A peer on a plain socket, which says exactly what a test tells it to. */
final class RawPeer implements AutoCloseable {
    final Socket socket;

    /** The device's end, after {@link #establish}. */
    End end;

    RawPeer(InetSocketAddress remote) throws IOException {
        this(new Socket(remote.getAddress(), remote.getPort()));
    }

    RawPeer(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(Node.PATIENCE_SECONDS * 1000);
    }

    static RawPeer establish(Node node) throws Exception {
        BlockingQueue<End> accepted = new LinkedBlockingQueue<>();
        RawPeer peer = new RawPeer(node.listen(accepted));
        peer.say(Frames.greeting("Req", "1002 0004 8010 8010"));
        peer.expect(Frames.greeting("Rep", "1002 0006 8080 8010 0405"));
        peer.say(Frames.note(1, 7));
        peer.expect(Frames.note(1, 7));
        peer.end = Node.take(accepted).established();
        return peer;
    }

    void say(byte[]... frames) throws IOException {
        for (byte[] frame : frames) {
            socket.getOutputStream().write(frame);
        }
    }

    void expect(byte[]... frames) throws IOException {
        for (byte[] frame : frames) {
            assertThat(socket.getInputStream().readNBytes(frame.length))
                    .inHexadecimal()
                    .isEqualTo(frame);
        }
    }

    void expectEnd() throws IOException {
        assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
