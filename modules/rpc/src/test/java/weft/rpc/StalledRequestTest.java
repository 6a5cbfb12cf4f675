package weft.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.Frame;

/** A long request keeps the server's memory only while its client sends. The test turns both loops, and sets the clock. */
class StalledRequestTest extends Rig {
    private static final int SIZE = 8 << 20;
    private static final int WHOLE_BUDGET = (int) Math.min(Runtime.getRuntime().maxMemory() / 2, Integer.MAX_VALUE);

    private final ServerEngine server;
    private final ClientEngine client;
    private final ClientCall call;
    private long now;
    private int runs;

    StalledRequestTest() throws FabricException {
        Address any = Address.parse(SCM + "://127.0.0.1:0");
        RpcOptions options = RpcOptions.defaults();
        server = new ServerEngine(own(Fabric.open(any)), any, options, () -> now, _ -> {}, Runnable::run);
        server.routes.add(
                "put",
                null,
                _ -> {
                    runs++;
                    return MemorySegment.NULL;
                },
                true);
        server.start();
        client = new ClientEngine(own(Fabric.open(any)), server.address(), options, () -> now, _ -> {}, Runnable::run);
        own(this::closeBoth);
        call = new ClientCall(
                new Procedure(null, "put", server.address(), Duration.ofDays(20)),
                MemorySegment.ofArray(new byte[SIZE]),
                null);
        client.startNow(call);
        turnUntil(() -> server.counters.inFlight() == 1);
    }

    @Test
    void aSilentClientsRequestIsDroppedWhateverItsDeadline() {
        pass(4);
        assertThat(server.counters.inFlight()).isOne();
        pass(3);
        assertThat(server.counters.inFlight()).isZero();
        assertThat(server.hasMemoryFor(WHOLE_BUDGET)).isTrue();
        turnUntil(() -> call.done);
        assertThat(assertFails(Kind.TIMED_OUT, false, () -> {
                    throw Objects.requireNonNull(call.failure);
                }))
                .hasMessageContaining("no progress");
        assertThat(runs).isZero();
    }

    @Test
    void aSlowClientsRequestRuns() {
        for (int round = 0; round < 5; round++) {
            int before = call.moved;
            while (call.moved - before < 2 * Frame.LONGEST_BODY) {
                turnBoth();
            }
            pass(3);
        }
        turnUntil(() -> call.done);
        assertThat(call.failure).isNull();
        assertThat(runs).isOne();
    }

    @Test
    void theServersOwnPauseIsNotHeldAgainstTheClient() {
        now += Duration.ofMinutes(1).toNanos();
        pass(1);
        turnUntil(() -> call.done);
        assertThat(call.failure).isNull();
    }

    /** Lets time go by, in which only the server runs. */
    private void pass(int seconds) {
        for (int i = 0; i < 10 * seconds; i++) {
            now += Duration.ofMillis(100).toNanos();
            server.loop.turn(false);
        }
    }

    private void turnUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            turnBoth();
        }
    }

    private void turnBoth() {
        assertThat(Thread.currentThread().isInterrupted()).as("timed out").isFalse();
        client.loop.turn(false);
        server.loop.turn(false);
    }

    private void closeBoth() {
        int[] open = {2};
        client.close(() -> open[0]--);
        server.close(() -> open[0]--);
        turnUntil(() -> open[0] == 0);
    }
}
