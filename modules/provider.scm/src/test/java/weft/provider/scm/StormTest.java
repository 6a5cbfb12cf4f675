package weft.provider.scm;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.provider.scm.Scene.DATAGRAM;
import static weft.provider.scm.Scene.MESSAGE;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import weft.device.DeviceProvider;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionInfo;
import weft.fabric.DatagramEndpoint;
import weft.fabric.Fabric;

/** Many connections at once, over the kernel's sockets. */
class StormTest {
    private static final Address ANY_PORT = Address.parse("scm://127.0.0.1:0");
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static Tap tap() {
        return new Tap(DeviceProvider.installed().stream()
                .filter(device -> device.name().equals("tcp"))
                .findFirst()
                .orElseThrow());
    }

    private static void await(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(1_000_000)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
        }
    }

    @Test
    void aListenerIsDrainedBeforeAnyOtherSocketIsRead() throws IOException {
        int queued = 100; // The smallest listen queue in use holds 128.
        Tap tap = tap();
        List<Socket> sockets = new ArrayList<>();
        try (Fabric fabric = Fabric.builder().provider("scm").device(tap).open()) {
            int port = fabric.connections().listen(ANY_PORT, MESSAGE).address().port();
            sockets.add(new Socket(InetAddress.getLoopbackAddress(), port));
            await(() -> tap.calls.contains("accept"));
            CompletableFuture<Void> held = new CompletableFuture<>();
            CompletableFuture<Void> resume = new CompletableFuture<>();
            tap.host.execute(() -> {
                held.complete(null);
                resume.join();
            });
            held.join();
            try {
                tap.calls.clear();
                sockets.getFirst().getOutputStream().write(0);
                for (int i = 0; i < queued; i++) {
                    sockets.add(new Socket(InetAddress.getLoopbackAddress(), port));
                }
            } finally {
                resume.complete(null);
            }
            await(() -> tap.calls.contains("read"));

            assertThat(tap.calls.indexOf("read")).isEqualTo(queued);
        } finally {
            for (Socket socket : sockets) {
                socket.close();
            }
        }
    }

    @Test
    void fiveThousandResolvedPeersHoldNoSocket() throws IOException {
        Tap tap = tap();
        try (Fabric fabric = Fabric.builder().provider("scm").device(tap).open()) {
            CompletionQueue queue = fabric.createQueue(1);
            DatagramEndpoint far = fabric.connections().bind(ANY_PORT, queue, DATAGRAM);
            DatagramEndpoint near = fabric.connections().bind(ANY_PORT, queue, DATAGRAM);
            List<DatagramEndpoint.Peer> peers = new ArrayList<>();
            for (int i = 0; i < 5000; i++) {
                peers.add(near.resolve(far.localAddress(), PATIENCE));
            }
            for (DatagramEndpoint.Peer peer : peers) {
                peer.awaitResolved();
            }
            await(() -> tap.openSockets() == 0);
            assertThat(fabric.connections().list())
                    .filteredOn(line -> line.direction() == ConnectionInfo.Direction.OUTGOING)
                    .hasSize(5000)
                    .allMatch(line -> line.state().equals("RELEASED"));

            near.close();
            far.close();
            assertThat(fabric.connections().list()).isEmpty();
        }
    }
}
