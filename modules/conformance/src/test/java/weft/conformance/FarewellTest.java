package weft.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Completions;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;

/** scm says farewell on a TCP socket, which can overtake the wake-up that announces its last data on shm. */
@EnabledOnOs(OS.LINUX)
@Timeout(60)
class FarewellTest {
    private static final Address LOCAL = Address.parse("scm+shm://127.0.0.1:0");
    private static final EndpointOptions STREAM = EndpointOptions.of(EndpointKind.STREAM);
    private static final long FOR_EVER = Long.MAX_VALUE;

    private final MemorySegment bytes = MemorySegment.ofArray(new byte[64]);

    private record Pair(Endpoint near, ByteStream far) {}

    /** The 32nd send is signalled, so that its completion could pass for the peer's word. */
    @ParameterizedTest
    @ValueSource(ints = {1, 32})
    void aLateWakeUpLosesNoByte(int writes) throws Exception {
        try (Fabric client = Fabric.open(LOCAL);
                Fabric server = Fabric.open(LOCAL)) {
            Listener listener = server.connections().listen(LOCAL, STREAM);
            CompletionQueue shared = server.createQueue(1);
            Pair idle = connect(client, listener, shared);
            Pair busy = connect(client, listener, shared);
            Pair blocking = connect(client, listener, server.createQueue(1));
            for (int i = 1; i < writes; i++) {
                passByte(idle);
            }
            Completions batch = Completions.withCapacity(1);
            for (int round = 0; round < 10; round++) { // Until the device has stopped polling the idle one.
                passByte(busy);
                shared.await(batch, Duration.ofMillis(5).toNanos());
            }

            Semaphore held = new Semaphore(0);
            Semaphore released = new Semaphore(0);
            blocking.far().notifyWhen(ByteStream.READABLE, () -> {
                held.release();
                released.acquireUninterruptibly();
            });
            blocking.near().stream().write(bytes, 0, 1);
            held.acquire();
            try {
                assertThat(idle.near().stream().write(bytes, 0, 10)).isEqualTo(10);
                idle.near().close();
                idle.far().await(ByteStream.HANG_UP, Duration.ofMillis(100).toNanos());
            } finally {
                released.release();
            }
            assertThat(idle.far().readWithin(bytes, 0, 64, FOR_EVER)).isEqualTo(10);
            assertThat(idle.far().readWithin(bytes, 0, 64, FOR_EVER)).isEqualTo(ByteStream.END);
        }
    }

    private void passByte(Pair pair) throws FabricException {
        assertThat(pair.near().stream().write(bytes, 0, 1)).isOne();
        assertThat(pair.far().readWithin(bytes, 0, 1, FOR_EVER)).isOne();
    }

    private static Pair connect(Fabric client, Listener listener, CompletionQueue queue) throws FabricException {
        Endpoint near = client.connections().connect(listener.address(), client.createQueue(1), STREAM);
        Endpoint far = listener.await(Duration.ofSeconds(30)).accept(queue);
        near.awaitConnected();
        far.awaitConnected();
        return new Pair(near, far.stream());
    }
}
