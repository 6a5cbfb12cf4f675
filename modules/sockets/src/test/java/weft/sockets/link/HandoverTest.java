package weft.sockets.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.spi.SelectorProvider;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import weft.sockets.net.WeftServerSocketFactory;
import weft.sockets.route.Options;
import weft.sockets.route.Router;
import weft.sockets.route.SocketDial;

class HandoverTest {
    @Test
    void aConfirmationThatIsMissedDeliversNoByteTwice() throws Exception {
        Router router = new Router(SelectorProvider::provider, Map.of(), System.err::println);
        byte[] sent = new byte[3 << 20];
        new SplittableRandom(1).nextBytes(sent);
        InetAddress host = InetAddress.ofLiteral("127.0.0.1");
        try (ServerSocket listener = new WeftServerSocketFactory(router).createServerSocket(0, 0, host)) {
            var address = new InetSocketAddress(host, listener.getLocalPort());
            SocketDial dial = router.dial(address, null, new Options(router), Deadline.NEVER);
            dial.await(false);
            SocketLink leaver = dial.finish();
            try (Socket reader = listener.accept()) {
                leaver.writeBlocking(MemorySegment.ofArray(sent), 0, sent.length, false);
                leaver.close(-1);
                leaver.outbox().divert((position, rest) -> {
                    assertThat(leaver.owner().handoverOf(leaver).deliver(position, rest))
                            .isTrue();
                    return false;
                });
                assertThat(reader.getInputStream().available()).isEqualTo(sent.length);
                assertThat(Arrays.mismatch(reader.getInputStream().readAllBytes(), sent))
                        .isEqualTo(-1);
            }
        } finally {
            router.depart(true);
        }
    }
}
