package weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** The real background thread. */
class SystemHostTest {
    @Test
    void timersRunInOrderAndCancelledOnesNever() throws Exception {
        List<String> ran = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> done = new CompletableFuture<>();
        try (Host host = Host.system()) {
            host.schedule(Long.MAX_VALUE, () -> ran.add("never"));
            host.execute(() -> {
                host.schedule(1_000_000, () -> ran.add("cancelled")).cancel();
                host.schedule(0, () -> ran.add("first"));
                host.schedule(2_000_000, () -> ran.add("second"));
                host.schedule(3_000_000, () -> done.complete(null));
            });
            done.get();
        }
        assertThat(ran).containsExactly("first", "second");
    }

    @Test
    void aClosedListenersPortIsFreeAtOnce() throws IOException {
        try (Host host = Host.system()) {
            InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            for (int i = 0; i < 100; i++) {
                try (ControlListener listener = host.listen(address, () -> {})) {
                    address = listener.address();
                    assertThat(address.getPort()).isPositive();
                }
            }
        }
    }
}
