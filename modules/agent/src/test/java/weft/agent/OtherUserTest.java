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
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.Listener;
import weft.linux.Linux;
import weft.linux.UnixSockets;
import weft.sockets.link.SocketGreeting;
import weft.sockets.net.WeftSocketFactory;
import weft.sockets.route.Router;

class OtherUserTest {
    private static final Path SETPRIV = Path.of("/usr/bin/setpriv");

    /** Answers on Weft exactly as a socket would, at a TCP port that it does not hold. */
    static final class Impostor {
        public static void main(String[] args) throws Exception {
            UnixSockets.bind(UnixSockets.open(UnixSockets.Type.DATAGRAM), "@weft/sockets/" + args[0] + "-any");
            Address address = Address.parse("rsocket+shm://127.0.0.1:" + args[0]);
            try (Fabric fabric = Fabric.builder()
                            .address(address)
                            .set("shm.users", "any")
                            .open();
                    Listener listener = fabric.connections().listen(address, EndpointOptions.of(EndpointKind.STREAM))) {
                System.out.println("listening");
                listener.await(Duration.ofMinutes(1)).accept(fabric.createQueue(1), SocketGreeting.NONE.toBytes());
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
        Router router = new Router(SelectorProvider::provider, Map.of("shm.users", "any"), System.err::println);
        try (ServerSocket real = new ServerSocket(0, 0, InetAddress.ofLiteral("127.0.0.1"));
                Guest impostor = new Guest(asNobody, folder, Impostor.class, "" + real.getLocalPort())) {
            assertThat(impostor.readLine()).as(impostor.errors()).isEqualTo("listening");
            try (Socket _ = new WeftSocketFactory(router).createSocket(real.getInetAddress(), real.getLocalPort())) {
                assertThat(router.journal().rows()).singleElement().asString().contains("device=kernel", "user 65534");
            }
        } finally {
            router.depart(true);
        }
    }
}
