package weft.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.fabric.Address;
import weft.fabric.ConnectionRequest;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.linux.Linux;
import weft.linux.UnixSockets;
import weft.sockets.link.MovePolicy;
import weft.sockets.net.WeftSocketFactory;
import weft.sockets.route.Router;

class OtherUserTest {
    private static final Path SETPRIV = Path.of("/usr/bin/setpriv");

    /** Answers on Weft exactly as a socket would, at a TCP port that it does not hold. */
    static final class Impostor {
        public static void main(String[] args) throws Exception {
            UnixSockets.bind(UnixSockets.open(UnixSockets.Type.DATAGRAM), "@weft/sockets/2/" + args[0] + "-any");
            Address address =
                    Address.parse("rsocket+shm://127.0.0.1:" + (1024 + (Integer.parseInt(args[0]) + 20_000) % 64_512));
            try (Fabric fabric = Fabric.builder()
                            .address(address)
                            .set("shm.users", "any")
                            .open();
                    Listener listener = fabric.connections().listen(address, EndpointOptions.of(EndpointKind.STREAM))) {
                System.out.println("listening");
                ConnectionRequest request = listener.await(Duration.ofMinutes(1));
                request.accept(fabric.createQueue(1), request.privateData());
                System.in.read();
            }
        }
    }

    @Test
    void cannotCaptureAConnection(@TempDir Path folder) throws Exception {
        assumeTrue(Linux.userId() == 0 && Files.exists(SETPRIV), "only root can start a process as another user");
        // It keeps the right to read, so that it finds its classes.
        List<String> asNobody = List.of(
                SETPRIV.toString(), "--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");
        Router router = new Router(
                SelectorProvider::provider, Map.of("shm.users", "any"), MovePolicy.DEFAULT, true, System.err::println);
        try (ServerSocket real = new ServerSocket(0, 0, InetAddress.ofLiteral("127.0.0.1"));
                Guest impostor = new Guest(asNobody, folder, Impostor.class, "" + real.getLocalPort())) {
            assertThat(impostor.readLine()).as(impostor.errors()).isEqualTo("listening");
            try (Socket _ = new WeftSocketFactory(router).createSocket(real.getInetAddress(), real.getLocalPort())) {
                assertThat(router.journal().rows()).singleElement().asString().contains("device=kernel", "user 65534");
            }
        } finally {
            router.close();
        }
    }
}
