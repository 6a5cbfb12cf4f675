package weft.sockets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.FabricException;
import weft.fabric.Server;
import weft.fabric.Weft;
import weft.linux.Linux;
import weft.linux.UnixSockets;
import weft.sockets.route.Router;

/** Which way a connection goes, and that the other end cannot tell. */
class FallbackTest {
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<Router> routers = new ArrayList<>();
    private final Scene weft = new Scene(Network.WEFT);
    private final Scene jdk = new Scene(Network.JDK);

    @AfterEach
    void close() throws Exception {
        weft.close();
        jdk.close();
        routers.forEach(Router::close);
    }

    private Scene with(String name, String value) {
        routers.add(Network.router(Map.of("sockets.verbose", "true", name, value), Network.EAGER, true, log::add));
        return weft.own(new Scene(Network.of(routers.getLast(), null)));
    }

    private static String device(Scene from, SocketAddress to) throws IOException {
        Socket socket = from.socket();
        socket.connect(to);
        return socket.getOption(WeftSockets.DEVICE);
    }

    @Test
    void aPlainServerSeesOneConnectionAndOnlyTheProgramsBytes() throws Exception {
        ServerSocket plain = jdk.serverSocket();
        Socket client = with("sockets.require", "false").socket();
        client.connect(plain.getLocalSocketAddress());
        client.getOutputStream().write(Scene.bytes(10));
        client.close();
        assertThat(jdk.own(plain.accept()).getInputStream().readAllBytes()).isEqualTo(Scene.bytes(10));
        plain.setSoTimeout(5);
        assertThatThrownBy(plain::accept).isInstanceOf(SocketTimeoutException.class);
        assertThat(log.getFirst()).endsWith("on kernel: the peer does not listen on Weft");
    }

    @Test
    void aFallBackNeedsNoFurtherCallAndIsSelected() throws Exception {
        ServerSocket plain = jdk.serverSocket();
        plain.setSoTimeout(Scene.PATIENCE_MILLIS);
        Selector selector = weft.selector();
        SocketChannel client = weft.channel();
        SelectionKey key = client.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT);
        client.connect(plain.getLocalSocketAddress());
        jdk.own(plain.accept()).getOutputStream().write(1);
        assertThat(selector.select(_ -> {}, Scene.PATIENCE_MILLIS)).isEqualTo(1);
        assertThat(client.finishConnect()).isTrue();
        key.interestOps(SelectionKey.OP_READ);
        assertThat(selector.select(_ -> {}, Scene.PATIENCE_MILLIS)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listenersTakeBothKindsAndEveryCallerHasItsOwnPort(boolean channel) throws Exception {
        Set<SocketAddress> callers = new HashSet<>();
        for (int listeners = 0; listeners < 2; listeners++) {
            ServerSocket listener = channel ? weft.serverChannel().socket() : weft.serverSocket();
            for (Scene from : List.of(jdk, weft, weft, jdk)) {
                Socket client = from.socket();
                client.connect(listener.getLocalSocketAddress());
                Socket server = weft.own(listener.accept());
                assertThat(server.getOption(WeftSockets.DEVICE)).isEqualTo(from.equals(jdk) ? "kernel" : "shm");
                assertThat(server.getRemoteSocketAddress()).isEqualTo(client.getLocalSocketAddress());
                assertThat(from.equals(jdk) || callers.add(server.getRemoteSocketAddress()))
                        .isTrue();
            }
        }
    }

    @Test
    void aBurstBeyondTheBacklogWaitsItsTurnOnWeft() throws Exception {
        ServerSocketChannel listener = weft.unboundServerChannel().bind(new InetSocketAddress(Network.LOOPBACK, 0), 1);
        for (int i = 0; i < 3; i++) {
            SocketChannel client = weft.channel();
            client.configureBlocking(false);
            client.connect(listener.getLocalAddress());
        }
        for (int i = 0; i < 3; i++) {
            weft.expectDevice(weft.own(listener.accept()).socket());
        }
    }

    @Test
    void anRsocketListenerThatDoesNotHoldTheTcpPortGetsNoByte() throws Exception {
        ServerSocket plain = jdk.serverSocket();
        Server other =
                weft.own(Weft.listen("rsocket+shm://127.0.0.1:" + (1024 + (plain.getLocalPort() + 20_000) % 64_512)));
        int signpost = UnixSockets.open(UnixSockets.Type.DATAGRAM);
        weft.own(() -> Linux.close(signpost));
        UnixSockets.bind(signpost, "@weft/sockets/2/" + plain.getLocalPort() + "-any");
        FutureTask<Integer> firstByte =
                new FutureTask<>(() -> other.accept().input().read());
        Thread.ofPlatform().start(firstByte);
        assertThat(device(weft, plain.getLocalSocketAddress())).isEqualTo("kernel");
        try {
            assertThat(firstByte.get()).isEqualTo(-1);
        } catch (ExecutionException e) {
            assertThat(e).hasCauseInstanceOf(FabricException.class);
        }
    }

    @Test
    void anIpv4ListenerDoesNotTakeTheIpv6Port() throws Exception {
        InetAddress six = InetAddress.ofLiteral("::1");
        assumeTrue(NetworkInterface.getByInetAddress(six) != null, "there is no IPv6 here");
        ServerSocket plain = jdk.own(new ServerSocket(0, 0, six));
        weft.own(weft.provider().openServerSocketChannel(StandardProtocolFamily.INET))
                .bind(new InetSocketAddress("0.0.0.0", plain.getLocalPort()));
        assertThat(device(weft, plain.getLocalSocketAddress())).isEqualTo("kernel");
        assertThat(device(
                        weft,
                        weft.own(Network.WEFT.servers().createServerSocket(0, 0, six))
                                .getLocalSocketAddress()))
                .isEqualTo("shm");
    }

    @Test
    void eitherEndsRulesKeepAConnectionOnTcp() throws Exception {
        ServerSocket listener = weft.serverSocket();
        assertThat(device(with("sockets.exclude", "*:" + listener.getLocalPort()), listener.getLocalSocketAddress()))
                .isEqualTo("kernel");
        assertThat(log.getFirst()).endsWith("sockets.exclude names it");
        assertThat(device(
                        weft,
                        with("sockets.exclude", "127.0.0.0/8").serverSocket().getLocalSocketAddress()))
                .isEqualTo("kernel");
    }

    @Test
    void aSharedPortStaysWithTheKernel() throws Exception {
        ServerSocketChannel listener = weft.unboundServerChannel().setOption(StandardSocketOptions.SO_REUSEPORT, true);
        listener.bind(new InetSocketAddress(Network.LOOPBACK, 0));
        assertThat(device(weft, listener.getLocalAddress())).isEqualTo("kernel");
    }

    @Test
    void requireMakesAFallBackAnError() throws Exception {
        Scene strict = with("sockets.require", "true");
        SocketAddress plain = jdk.serverSocket().getLocalSocketAddress();
        assertThatThrownBy(() -> device(strict, plain))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("Weft is required");
        assertThatThrownBy(() -> strict.channel().connect(plain))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("does not listen on Weft");
        assertThat(device(strict, weft.serverSocket().getLocalSocketAddress())).isEqualTo("shm");
        ServerSocketChannel shared = strict.unboundServerChannel().setOption(StandardSocketOptions.SO_REUSEPORT, true);
        assertThatThrownBy(() -> shared.bind(new InetSocketAddress(Network.LOOPBACK, 0)))
                .isInstanceOf(BindException.class);
    }
}
