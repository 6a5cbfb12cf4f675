package weft.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.rpc.RpcException.Kind;

/** How calls end, on real threads. */
class CallTest extends Rig {
    private final Gate gate = new Gate();

    @Override
    @AfterEach
    void closeAll() throws Exception {
        gate.open.countDown();
        super.closeAll();
    }

    @Test
    void platformAndVirtualThreadsShareAClient() throws Exception {
        RpcServer server = listen(SCM).handle("slow echo", Request::payload);
        RpcClient client = connect(server);
        var threads = new ArrayList<Future<?>>();
        for (int t = 0; t < 8; t++) {
            int own = t;
            Procedure echo = client.procedure(t < 4 ? "echo" : "slow echo");
            var task = new FutureTask<>(() -> {
                for (int i = 0; i < 200; i++) {
                    byte[] request = random(i % 50 == 0 ? 50_000 + own : 8 * i + own);
                    byte[] reply = i % 3 == 0 ? echo.callAsync(request).get() : echo.call(request);
                    assertThat(Arrays.mismatch(reply, request)).isEqualTo(-1);
                }
                return null;
            });
            (t % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(task);
            threads.add(task);
        }
        for (Future<?> thread : threads) {
            thread.get();
        }
        assertThat(client.counters().calls()).isEqualTo(1600);
        await(() -> server.counters().calls() == 1600);
        assertThat(server.counters().errors() + server.counters().inFlight()).isZero();
    }

    @Test
    void aCallbackMayWaitForAnotherCall() throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        Procedure echo = client.procedure("echo");
        CompletableFuture<byte[]> both = client.procedure("gate")
                .callAsync(new byte[] {7})
                .thenApply(reply ->
                        echo.callAsync(reply).thenApplyAsync(byte[]::clone).join());
        gate.open.countDown();
        assertThat(both.get()).containsExactly(7);
    }

    @Test
    void aCallbackThatBlocksHoldsUpNoOtherCall() throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        Procedure echo = client.procedure("echo");
        CompletableFuture<byte[]> all = client.procedure("gate")
                .callAsync(new byte[] {7})
                .thenApply(reply -> {
                    CompletableFuture<byte[]> inner = echo.callAsync(reply).thenApply(again -> {
                        CompletableFuture.allOf(echo.callAsync(NONE)).join();
                        return again;
                    });
                    CompletableFuture.allOf(inner, echo.callAsync(NONE)).join();
                    return inner.join();
                });
        gate.open.countDown();
        assertThat(all.get(20, TimeUnit.SECONDS)).containsExactly(7);
        assertEchoes(client, 8);
    }

    @Test
    void aBlockingCallerRunsNoOtherCallsAction() throws Exception {
        Procedure echo = connect(listen(SCM)).procedure("echo");
        for (int i = 0; i < 20; i++) {
            var returned = new CompletableFuture<Boolean>().completeOnTimeout(false, 5, TimeUnit.SECONDS);
            Thread caller = Thread.currentThread();
            var chained = new AtomicBoolean();
            CompletableFuture<Boolean> action = echo.callAsync(NONE)
                    .thenApply(_ -> (caller.equals(Thread.currentThread()) && !chained.get()) || returned.join());
            chained.set(true);
            echo.call(NONE);
            returned.complete(true);
            assertThat(action.get()).isTrue();
        }
    }

    @Test
    void aCallbackMayWaitForACallThatTimesOutOnTheJdksTimer() throws Exception {
        var slow = new Gate();
        RpcClient client = connect(listen(SCM).handle("gate", gate).handle("slow", slow));
        CompletableFuture<Boolean> timedOut = client.procedure("gate")
                .callAsync(NONE)
                .thenApply(_ -> CompletableFuture.allOf(
                                client.procedure("slow").callAsync(NONE).orTimeout(1, TimeUnit.MILLISECONDS))
                        .handle((_, failure) -> failure != null)
                        .join());
        gate.open.countDown();
        assertThat(timedOut.get(20, TimeUnit.SECONDS)).isTrue();
        slow.open.countDown();
    }

    @Test
    void aHandlersExceptionArrivesAsOneLineOfText() throws Exception {
        Handler failing = _ -> {
            throw new IllegalStateException("no\nluck" + "!".repeat(5000));
        };
        RpcServer server = listen(SCM).handle("a", failing).handleInline("b", failing);
        RpcClient client = connect(server);
        for (String name : List.of("a", "b")) {
            assertThat(assertFails(
                            Kind.HANDLER_FAILED,
                            true,
                            () -> client.procedure(name).call(NONE)))
                    .hasMessageContaining("IllegalStateException: no?luck")
                    .hasNoCause();
        }
        assertFails(Kind.UNKNOWN_NAME, false, () -> client.procedure("c").call(new byte[99_999]));
        assertEchoes(client, 8);
        await(() -> server.counters().calls() == 4);
        for (RpcCounters counters : List.of(client.counters(), server.counters())) {
            assertThat(List.of(counters.errors(), counters.errors(Kind.HANDLER_FAILED)))
                    .containsExactly(3L, 2L);
        }
    }

    @Test
    void aDeadlineEndsOneCall() throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        CompletableFuture<byte[]> patient = client.procedure("gate").callAsync(NONE);
        assertFails(
                Kind.TIMED_OUT,
                true,
                () -> client.procedure("gate")
                        .withTimeout(Duration.ofMillis(50))
                        .call(NONE));
        assertThat(client.counters().latencyNanos(100)).isGreaterThanOrEqualTo(50_000_000);
        gate.open.countDown();
        assertThat(patient.get()).isEmpty();
    }

    @Test
    void aCancelledCallsBufferIsLeftAlone() throws Exception {
        RpcServer server = listen(SCM).handle("gate", gate);
        RpcClient client = connect(server);
        byte[] reply = new byte[100_000];
        CompletableFuture<Integer> call = client.procedure("gate")
                .callAsync(MemorySegment.ofArray(random(100_000)), MemorySegment.ofArray(reply));
        Request request = gate.entered.take();
        assertThat(call.cancel(true)).isTrue();
        assertThat(client.counters().inFlight()).isZero();
        await(request::isCancelled);
        gate.open.countDown();
        await(() -> server.counters().errors(Kind.CANCELLED) == 1);
        assertEchoes(client, 8);
        assertThat(Arrays.mismatch(reply, new byte[reply.length])).isEqualTo(-1);
        assertFails(Kind.CANCELLED, true, () -> {
            throw Objects.requireNonNull(call.handle((_, failure) -> failure).get());
        });
    }

    @Test
    void aFuturesOwnTimeOutGivesTheCallUp() throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        assertThatThrownBy(() -> client.procedure("gate")
                        .callAsync(NONE)
                        .orTimeout(20, TimeUnit.MILLISECONDS)
                        .get())
                .hasCauseInstanceOf(TimeoutException.class);
        assertThat(client.counters().inFlight()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptCancels(boolean anotherThreadPolls) throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        if (anotherThreadPolls) {
            var _ = client.procedure("gate").callAsync(NONE);
            gate.entered.take();
        }
        Thread caller = Thread.currentThread();
        Thread.ofVirtual().start(new FutureTask<>(() -> {
            gate.entered.take();
            caller.interrupt();
            return null;
        }));
        assertFails(Kind.CANCELLED, true, () -> client.procedure("gate").call(NONE));
        assertThat(Thread.interrupted()).isTrue();
        assertEchoes(client, 8);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachSideRefusesPastItsLimits(boolean atTheServer) throws Exception {
        RpcOptions tight =
                RpcOptions.defaults().withMaxCalls(2).withMaxPayload(100_000).withMaxMemory(60_000);
        RpcServer server = listen(SCM, atTheServer ? tight : RpcOptions.defaults())
                .handle("gate", gate)
                .handle("huge", _ -> MemorySegment.ofArray(new byte[100_001]));
        RpcClient client = connect(server, atTheServer ? RpcOptions.defaults() : tight);
        Procedure echo = client.procedure("echo");
        assertFails(Kind.TOO_LARGE, false, () -> echo.call(new byte[100_001]));
        assertFails(Kind.TOO_LARGE, true, () -> client.procedure("huge").call(NONE));
        assertFails(Kind.TOO_LARGE, true, () -> echo.call(text("four"), MemorySegment.ofArray(new byte[3])));
        assertFails(Kind.OVERLOADED, !atTheServer, () -> echo.call(new byte[60_001]));
        var held = List.of(
                client.procedure("gate").callAsync(NONE),
                client.procedure("gate").callAsync(NONE));
        await(() -> gate.entered.size() == 2);
        assertFails(Kind.OVERLOADED, false, () -> echo.call(NONE));
        gate.open.countDown();
        held.forEach(CompletableFuture::join);
        assertEchoes(client, 60_000);
    }

    @Test
    void aFullServerRejectsFurtherClients() throws Exception {
        RpcServer server = listen(SCM, RpcOptions.defaults().withMaxClients(1));
        RpcClient first = connect(server);
        assertThat(catchThrowableOfType(FabricException.class, () -> connect(server))
                        .reason())
                .isEqualTo(Reason.REJECTED);
        first.close();
        assertEchoes(own(RpcClient.open(server.address().toString(), RpcOptions.defaults())), 8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"scm+shm", "rsocket+tcp", "o2ib+shm"})
    void aClosingServerFinishesItsCallsAndTheClientFindsTheNext(String scheme) throws Exception {
        RpcServer server = listen(scheme).handle("gate", gate);
        RpcClient client = connect(server);
        RpcClient idle = connect(server);
        CompletableFuture<byte[]> call = client.procedure("gate").callAsync(random(500_000));
        gate.entered.take();
        Thread closer = Thread.ofPlatform().start(server::close);
        await(() -> client.procedure("echo")
                .callAsync(NONE)
                .handle((_, failure) -> failure != null)
                .join());
        assertFails(Kind.UNAVAILABLE, false, () -> client.procedure("echo").call(NONE));
        gate.open.countDown();
        assertThat(Arrays.mismatch(call.get(), random(500_000))).isEqualTo(-1);
        closer.join();
        assertFails(
                Kind.TIMED_OUT,
                false,
                () -> idle.procedure("echo").withTimeout(Duration.ofMillis(30)).call(NONE));
        CompletableFuture<byte[]> waiting = client.procedure("echo").callAsync(new byte[] {1});
        own(RpcServer.listen(server.address().toString()))
                .handle("echo", Request::payload)
                .start();
        assertThat(waiting.get()).containsExactly(1);
    }

    @Test
    void aCloseWaitsNoLongerThanTheTimeOut() throws Exception {
        var released = new CountDownLatch(1);
        RpcServer server = listen(SCM, RpcOptions.defaults().withTimeout(Duration.ofMillis(50)))
                .handle("gate", request -> {
                    request.onRelease(released::countDown);
                    return gate.handle(request);
                });
        CompletableFuture<byte[]> call = connect(server).procedure("gate").callAsync(NONE);
        gate.entered.take();
        server.close();
        assertFails(Kind.CONNECTION_LOST, true, call::get);
        assertThat(released.getCount()).isOne();
        gate.open.countDown();
        released.await();
    }

    @Test
    void aHandlerMayCloseItsServer() throws Exception {
        RpcServer server = listen(SCM);
        RpcClient client = connect(server.handle("stop", _ -> {
            server.close();
            return text("bye");
        }));
        assertThat(client.procedure("stop").call(NONE)).asString(UTF_8).isEqualTo("bye");
    }

    @Test
    void closingAClientCancelsItsCalls() throws Exception {
        RpcClient client = connect(listen(SCM).handle("gate", gate));
        CompletableFuture<byte[]> call = client.procedure("gate").callAsync(NONE);
        gate.entered.take();
        client.close();
        assertThat(call).isDone();
        assertFails(Kind.CANCELLED, true, call::get);
        assertFails(Kind.CANCELLED, false, () -> client.procedure("echo").call(NONE));
        assertFails(
                Kind.CANCELLED,
                false,
                () -> client.procedure("echo").callAsync(NONE).get());
    }

    @Test
    void aPercentileIsAtMostAnEighthTooHigh() {
        for (long nanos : new long[] {0, 7, 8, 15, 16, 17, 1000, 123_456_789, Long.MAX_VALUE / 4}) {
            var counters = new RpcCounters();
            counters.onFinished(nanos, null);
            assertThat(counters.latencyNanos(50)).isBetween(nanos, nanos + nanos / 8);
        }
    }
}
