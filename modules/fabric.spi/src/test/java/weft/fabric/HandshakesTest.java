package weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HandshakesTest {
    private static final int CLIENTS = 200;
    private static final long HEAD_START_NANOS = 10_000_000;

    @Test
    @Timeout(60)
    void aStalledHandshakeHasItsHeadStartOnlyOnce() {
        ConnectionRequest stalled = mock(ConnectionRequest.class, (_, _, _) -> null);
        ConnectionRequest prompt = mock(ConnectionRequest.class, (_, _, _) -> null);
        List<Long> taken = new ArrayList<>();
        Listener listener = mock(Listener.class, (_, _, _) -> {
            if (taken.size() == CLIENTS) {
                throw new FabricException(Reason.CLOSED, "there are no more clients");
            }
            taken.add(System.nanoTime());
            return taken.size() == 1 ? stalled : prompt;
        });
        var end = new Semaphore(0);
        @SuppressWarnings("ReferenceEquality") // The mocks have no equals.
        var handshakes = new Handshakes(listener, request -> {
            if (request == stalled) {
                end.acquireUninterruptibly();
            }
            return null;
        });

        assertThatExceptionOfType(FabricException.class).isThrownBy(handshakes::next);
        end.release();

        // One short gap is proof enough, so a busy machine does not fail this.
        assertThat(IntStream.range(1, CLIENTS).mapToLong(i -> taken.get(i) - taken.get(i - 1)))
                .anyMatch(gap -> gap < HEAD_START_NANOS);
    }

    private static <T> T mock(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
