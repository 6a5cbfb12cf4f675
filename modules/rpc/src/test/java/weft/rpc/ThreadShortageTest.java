package weft.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import weft.fabric.Address;
import weft.fabric.Fabric;

class ThreadShortageTest {
    @Test
    void aLoopThatCannotStartItsThreadTriesAgain() throws Exception {
        var attempts = new AtomicInteger();
        Executor scarce = task -> {
            if (attempts.incrementAndGet() < 3) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            Thread.ofPlatform().start(task);
        };
        Address address = Address.parse("scm+shm://127.0.0.1:7471");
        try (Fabric fabric = Fabric.open(address)) {
            var client = new ClientEngine(fabric, address, RpcOptions.defaults(), System::nanoTime, scarce, scarce);
            var closed = new CompletableFuture<Integer>();
            client.loop.post(() -> client.close(() -> closed.complete(attempts.get())));
            assertThat(closed.get()).isEqualTo(3);
        }
    }
}
