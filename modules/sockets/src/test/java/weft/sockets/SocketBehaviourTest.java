package weft.sockets;

import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Socket}, and the adaptor of a channel, beside the JDK's. */
class SocketBehaviourTest {
    private static final int MORE_THAN_ANY_BUFFER = 48 << 20;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyCallInEveryState(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            ServerSocket listener = scene.serverSocket();
            Socket socket = adaptor ? scene.channel().socket() : scene.socket();
            survey(scene, "new", socket);
            scene.attempt("shut early", socket::shutdownOutput);
            socket.bind(new InetSocketAddress(Network.LOOPBACK, 0));
            int port = socket.getLocalPort();
            survey(scene, "bound", socket);
            scene.attempt("bind again", () -> socket.bind(null));
            socket.connect(listener.getLocalSocketAddress(), Scene.PATIENCE_MILLIS);
            Socket peer = scene.expectDevice(scene.own(listener.accept()));
            scene.see("keeps its port", () -> socket.getLocalPort() == port && peer.getPort() == port);
            survey(scene, "connected", socket);
            survey(scene, "accepted", peer);
            scene.attempt("connect again", () -> socket.connect(listener.getLocalSocketAddress()));
            InputStream in = socket.getInputStream();
            OutputStream out = socket.getOutputStream();
            socket.shutdownInput();
            socket.shutdownOutput();
            survey(scene, "shut", socket);
            scene.attempt("shut again", socket::shutdownInput);
            scene.see("read shut", in::read);
            scene.attempt("write shut", () -> out.write(1));
            socket.close();
            survey(scene, "closed", socket);
            scene.see("read closed", in::read);
            scene.see("available closed", in::available);
            scene.attempt("write closed", () -> out.write(1));
            scene.attempt("connect closed", () -> socket.connect(listener.getLocalSocketAddress()));
        });
    }

    private static void survey(Scene scene, String state, Socket s) {
        scene.see(
                state,
                () -> List.of(s.isBound(), s.isConnected(), s.isClosed(), s.isInputShutdown(), s.isOutputShutdown()));
        scene.see(state + " hosts", () -> s.getLocalAddress() + " " + s.getInetAddress());
        scene.see(state + " ports", () -> Integer.signum(s.getLocalPort()) + " " + Integer.signum(s.getPort()));
        scene.see(state + " text", () -> s.toString().replaceAll("port=\\d+", ""));
        scene.see(state + " input", () -> s.getInputStream().available());
        scene.see(state + " output", () -> s.getOutputStream() != null);
        scene.see(
                state + " flags",
                () -> List.of(s.getTcpNoDelay(), s.getKeepAlive(), s.getReuseAddress(), s.getOOBInline()));
        scene.see(state + " numbers", () -> List.of(s.getSoTimeout(), s.getSoLinger(), s.getTrafficClass()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void optionsReadBackAsTheKernelHasThem(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            Socket early = adaptor ? scene.channel().socket() : scene.socket();
            early.setTcpNoDelay(true);
            early.setReceiveBufferSize(50_000);
            early.connect(scene.serverSocket().getLocalSocketAddress());
            scene.see("set before connecting", () -> early.getTcpNoDelay() + " " + early.getReceiveBufferSize());
            Socket s = scene.sockets(adaptor).client();
            s.setSendBufferSize(1);
            s.setKeepAlive(true);
            s.setSoLinger(true, 100_000);
            s.setTrafficClass(0x10);
            scene.see(
                    "set",
                    () -> List.of(s.getSendBufferSize(), s.getKeepAlive(), s.getSoLinger(), s.getTrafficClass()));
            scene.see(
                    "supported",
                    () -> s.supportedOptions().stream()
                            .map(SocketOption::name)
                            .sorted()
                            .toList());
            scene.attempt("negative", () -> s.setOption(StandardSocketOptions.SO_SNDBUF, -1));
            scene.attempt("null value", () -> s.setOption(StandardSocketOptions.SO_SNDBUF, null));
            scene.attempt("null option", () -> s.getOption(null));
            scene.attempt("foreign", () -> s.setOption(StandardSocketOptions.IP_MULTICAST_TTL, 1));
            scene.attempt("foreign read", () -> s.getOption(StandardSocketOptions.SO_BROADCAST));
            scene.attempt("negative linger", () -> s.setSoLinger(true, -1));
            scene.attempt("negative time-out", () -> s.setSoTimeout(-1));
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void failedConnects(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            for (SocketAddress target : Arrays.asList(
                    scene.deafAddress(),
                    InetSocketAddress.createUnresolved("nowhere.invalid", 1),
                    UnixDomainSocketAddress.of("x"),
                    null)) {
                Socket socket = adaptor ? scene.channel().socket() : scene.socket();
                scene.attempt("connect", () -> socket.connect(target, Scene.PATIENCE_MILLIS));
                scene.see("closed", socket::isClosed);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void halfCloseAndTimeOut(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            var pair = scene.sockets(adaptor);
            scene.see(
                    "mirrored",
                    () -> pair.client()
                                    .getLocalSocketAddress()
                                    .equals(pair.server().getRemoteSocketAddress())
                            && pair.server()
                                    .getLocalSocketAddress()
                                    .equals(pair.client().getRemoteSocketAddress()));
            pair.server().setSoTimeout(5);
            scene.see("silence", pair.server().getInputStream()::read);
            pair.server().setSoTimeout(0);
            pair.client().getOutputStream().write(Scene.bytes(1000));
            pair.client().sendUrgentData(7);
            pair.client().shutdownOutput();
            scene.see("request", pair.server().getInputStream()::readAllBytes);
            scene.see("empty read", () -> pair.server().getInputStream().read(new byte[0]));
            scene.see("bad range", () -> pair.server().getInputStream().read(new byte[1], 1, 1));
            pair.server().getOutputStream().write(Scene.bytes(700_000));
            pair.server().getOutputStream().close();
            scene.see("answer", pair.client().getInputStream()::readAllBytes);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void writingToAClosedPeerFailsAtTheSecondWrite(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            var pair = scene.sockets(adaptor);
            pair.server().close();
            scene.see("read", pair.client().getInputStream()::read);
            for (int i = 0; i < 3; i++) {
                scene.attempt("write", () -> pair.client().getOutputStream().write(1));
                Thread.sleep(2);
            }
            scene.see("read", pair.client().getInputStream()::read);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lingerOfZeroResets(boolean adaptor) throws Exception {
        Scene.compare(scene -> {
            var pair = scene.sockets(adaptor);
            pair.server().setSoLinger(true, 0);
            pair.server().close();
            scene.see("read", pair.client().getInputStream()::read);
            scene.see("read again", pair.client().getInputStream()::read);
            scene.attempt("write", () -> pair.client().getOutputStream().write(1));
        });
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,false", "true,true"})
    void whatEndsABlockedRead(boolean adaptor, boolean virtual) throws Exception {
        Scene.compare(scene -> {
            for (String event : List.of("close", "shut", "interrupt")) {
                var pair = scene.sockets(adaptor);
                Scene.Blocked read = scene.block(virtual, pair.client().getInputStream()::read);
                switch (event) {
                    case "close" -> pair.client().close();
                    case "shut" -> pair.client().shutdownInput();
                    default -> read.thread().interrupt();
                }
                if (event.equals("interrupt") && !adaptor && !virtual) {
                    Thread.sleep(20);
                    pair.server().getOutputStream().write(42);
                }
                scene.see(event, read);
                scene.see("closed", pair.client()::isClosed);
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,true"})
    void closeEndsABlockedWrite(boolean adaptor, boolean virtual) throws Exception {
        byte[] flood = new byte[MORE_THAN_ANY_BUFFER / 16];
        Scene.compare(scene -> {
            var pair = scene.sockets(adaptor);
            pair.client().setSendBufferSize(10_000);
            OutputStream out = pair.client().getOutputStream();
            Scene.Blocked write = scene.block(virtual, () -> {
                out.write(flood);
                return "written";
            });
            pair.client().close();
            // The JDK's message depends on whether its shutdown or its close reaches the writer first.
            scene.see("write", () -> write.outcome().get().replace(" Broken pipe", ""));
        });
    }

    @ParameterizedTest
    @CsvSource({"false,false", "false,true", "true,false", "true,true"})
    void serverSocket(boolean adaptor, boolean virtual) throws Exception {
        Scene.compare(scene -> {
            ServerSocket server = adaptor ? scene.unboundServerChannel().socket() : scene.unboundServerSocket();
            scene.see("unbound", () -> server + " " + server.getLocalPort() + " " + server.getInetAddress());
            scene.see("accept unbound", server::accept);
            scene.attempt("port in use", () -> server.bind(scene.serverSocket().getLocalSocketAddress()));
            server.bind(new InetSocketAddress(Network.LOOPBACK, 0));
            SocketAddress address = server.getLocalSocketAddress();
            scene.attempt("bind again", () -> server.bind(null));
            scene.see(
                    "options",
                    () -> List.of(server.getReuseAddress(), server.getReceiveBufferSize(), server.getSoTimeout()));
            server.setSoTimeout(5);
            scene.see("nobody comes", server::accept);
            server.setSoTimeout(0);
            Scene.Blocked first = scene.block(
                    virtual,
                    () -> scene.expectDevice(scene.own(server.accept())).getSoTimeout());
            scene.socket().connect(address);
            scene.see("somebody comes", first);
            Scene.Blocked second = scene.block(virtual, server::accept);
            if (virtual) {
                second.thread().interrupt();
            } else {
                server.close();
            }
            scene.see("ended", second);
            scene.see("closed", server::isClosed);
            scene.attempt("port is free", () -> scene.unboundServerSocket().bind(address));
        });
    }

    @Test
    void whatEndsAConnectThatGetsNoAnswer() throws Exception {
        Scene.compare(scene -> {
            // The kernel answers nobody while a listener's backlog is full.
            SocketAddress full =
                    scene.own(new ServerSocket(0, 1, Network.LOOPBACK)).getLocalSocketAddress();
            scene.socket().connect(full);
            scene.socket().connect(full);
            for (Socket socket : List.of(scene.socket(), scene.channel().socket())) {
                scene.attempt("time-out", () -> socket.connect(full, 10));
                scene.see("closed", socket::isClosed);
            }
            for (boolean interrupt : new boolean[] {false, true}) {
                Socket socket = scene.channel().socket();
                Scene.Blocked connect = scene.block(false, () -> {
                    socket.connect(full, Scene.PATIENCE_MILLIS / 2);
                    return "connected";
                });
                if (interrupt) {
                    connect.thread().interrupt();
                } else {
                    socket.close();
                }
                scene.see("ended", connect);
                scene.see("closed", socket::isClosed);
            }
        });
    }

    @Test
    void closingAListenerResetsWhatItHasNotAccepted() throws Exception {
        Scene.compare(scene -> {
            ServerSocket listener = scene.serverSocket();
            Socket client = scene.socket();
            client.connect(listener.getLocalSocketAddress());
            scene.expectDevice(client);
            listener.close();
            scene.see("read", client.getInputStream()::read);
        });
    }

    @Test
    void aWildcardListenerSeesTheAddressThatWasCalled() throws Exception {
        Scene.compare(scene -> {
            ServerSocket listener = scene.unboundServerSocket();
            listener.bind(null);
            scene.see("listener", listener::getInetAddress);
            Socket client = scene.socket();
            client.connect(new InetSocketAddress("127.0.0.5", listener.getLocalPort()));
            Socket server = scene.expectDevice(scene.own(listener.accept()));
            scene.see(
                    "hosts",
                    () -> List.of(
                            client.getLocalAddress(),
                            client.getInetAddress(),
                            server.getLocalAddress(),
                            server.getInetAddress()));
        });
    }
}
