package weft.sockets.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.spi.SelectorProvider;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.sockets.link.MovePolicy;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketGreeting.Purpose;
import weft.sockets.net.WeftServerSocketFactory;

/** A client that makes its own bypasses, and breaks the rules. */
class BadPeerTest {
    private static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

    private final Router router =
            new Router(SelectorProvider::provider, Map.of(), MovePolicy.DEFAULT, true, System.err::println);
    private ServerSocket listener;
    private Socket client;
    private Socket server;

    @BeforeEach
    void connect() throws IOException {
        listener = new WeftServerSocketFactory(router).createServerSocket(0, 0, HOST);
        client = new Socket(HOST, listener.getLocalPort(), HOST, 0); // Bound, so that no other socket shares its port.
        server = listener.accept();
        server.setSoTimeout(20_000);
    }

    @AfterEach
    void close() throws IOException {
        client.close();
        server.close();
        listener.close();
        router.close();
    }

    private Endpoint request(byte[] greeting) throws FabricException {
        Fabric fabric = router.fabrics().on("shm");
        Endpoint endpoint = fabric.connections()
                .connect(
                        Fabrics.addressOf("shm", (InetSocketAddress) listener.getLocalSocketAddress()),
                        fabric.createQueue(1),
                        EndpointOptions.of(EndpointKind.STREAM).withPrivateData(greeting));
        endpoint.awaitConnected();
        return endpoint;
    }

    private byte[] greeting(int clientPort) {
        return new SocketGreeting(true, Purpose.LATE, clientPort, listener.getLocalPort(), SocketGreeting.fold(HOST))
                .toBytes();
    }

    @Test
    void anotherVersionAnUnknownConnectionAndASecondBypassAreRefused() throws IOException {
        byte[] older = greeting(client.getLocalPort());
        older[2] = 1;
        request(greeting(client.getLocalPort()));
        for (byte[] greeting : new byte[][] {{}, older, greeting(1), greeting(client.getLocalPort())}) {
            assertThatThrownBy(() -> request(greeting))
                    .isInstanceOfSatisfying(
                            FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.REJECTED));
        }
        client.getOutputStream().write(7);
        assertThat(server.getInputStream().read()).isEqualTo(7);
    }

    @Test
    void aBypassDoesNotGoToAnEarlierConnectionBetweenTheSamePorts() throws IOException {
        var from = new InetSocketAddress(HOST, client.getLocalPort());
        client.setSoLinger(true, 0);
        client.close();
        client = new Socket();
        client.bind(from);
        client.connect(listener.getLocalSocketAddress());
        assertThatThrownBy(() -> request(greeting(from.getPort())))
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.reason()).isEqualTo(Reason.REJECTED));
        try (Socket _ = listener.accept()) {
            request(greeting(from.getPort()));
        }
    }

    /** After a limit of 1, with 2 bytes read: a limit that goes backwards, one that is negative, and a late switch. */
    @ParameterizedTest
    @ValueSource(longs = {0, -2, -1})
    void anImpossibleWordResetsTheConnection(long word) throws IOException {
        client.getOutputStream().write(new byte[2]);
        server.getInputStream().skipNBytes(2);
        byte[] words = ByteBuffer.allocate(16).putLong(1).putLong(word).array();
        request(greeting(client.getLocalPort())).stream().write(MemorySegment.ofArray(words), 0, words.length);
        client.getOutputStream().write(7);
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(server.getInputStream()::read)
                    .isInstanceOf(SocketException.class)
                    .hasMessage("Connection reset");
        }
    }
}
