package weft.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.rpc.RpcException.Kind;
import weft.rpc.transport.Frame;
import weft.rpc.transport.RpcSession;

/** Payloads of every length and in every kind of memory, on each provider. */
class PayloadTest extends Rig {
    private static final int[] SIZES = {
        0, 1, 64, Frame.LONGEST_BODY, Frame.LONGEST_BODY + 1, RpcSession.BURST, 1_000_003
    };

    @ParameterizedTest
    @MethodSource("schemes")
    void payloadsArriveWhole(String scheme) throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20);
        RpcServer server = listen(scheme).handle("placed", _ -> memory.asSlice(7), Request::payload);
        server.register(memory);
        RpcClient client = connect(server);
        MemorySegment reply = Arena.ofAuto().allocate(1 << 20);
        for (int size : SIZES) {
            assertEchoes(client, size);
            MemorySegment request = MemorySegment.ofArray(random(size));
            assertThat(client.procedure("placed").callAsync(request, reply).get())
                    .isEqualTo(size);
            assertThat(reply.asSlice(0, size).mismatch(request)).isEqualTo(-1);
            assertThat(memory.asSlice(7, size).mismatch(request)).isEqualTo(-1);
        }
    }

    @Test
    void aSharedFileIsReadWhileTheServersThreadIsBusy(@TempDir Path directory) throws Exception {
        byte[] bytes = random(1 << 20);
        var gate = new Gate();
        RpcServer server = listen(SCM).handleInline("block", gate);
        MemorySegment file =
                server.share(Files.write(directory.resolve("file"), bytes)).segment();
        RpcClient client = connect(server.handleInline("get", _ -> file.asSlice(5)));
        Procedure get = client.procedure("get");
        get.call(NONE); // The first read brings the file's descriptor.
        get.call(NONE);
        CompletableFuture<byte[]> read = get.callAsync(NONE);
        CompletableFuture<byte[]> blocked = client.procedure("block").callAsync(NONE);
        try {
            assertThat(Arrays.mismatch(read.get(10, TimeUnit.SECONDS), Arrays.copyOfRange(bytes, 5, bytes.length)))
                    .isEqualTo(-1);
        } finally {
            gate.open.countDown();
        }
        assertThat(blocked.get()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"scm+shm", "rsocket+shm"})
    void aShortCallOvertakesALongOne(String scheme) throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(16 << 20);
        RpcServer server = listen(scheme).handleInline("long", _ -> memory);
        server.register(memory);
        RpcClient client = connect(server);
        MemorySegment reply = Arena.ofAuto().allocate(memory.byteSize());
        Procedure echo = client.procedure("echo");
        CompletableFuture<Integer> large = client.procedure("long").callAsync(MemorySegment.NULL, reply);
        // The second call is made after the long reply has begun.
        assertThat(echo.callAsync(NONE)
                        .thenCompose(echo::callAsync)
                        .thenApply(_ -> large.isDone())
                        .get())
                .isFalse();
        assertThat(large.get()).isEqualTo(16 << 20);
    }

    @Test
    void aHeaderAndThePeerReachTheHandler() throws Exception {
        RpcClient client = connect(listen(SCM)
                .handle(
                        "größe",
                        request -> text(new String(request.header(), UTF_8)
                                + request.size()
                                + request.peer().device()
                                + request.peerCertificate())));
        assertThat(client.procedure("größe").withHeader("key".getBytes(UTF_8)).call(new byte[99_999]))
                .asString(UTF_8)
                .isEqualTo("key99999shmOptional.empty");
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 100_000})
    void memoryThatIsGoneCostsOneCall(int size) throws Exception {
        MemorySegment freed;
        try (Arena arena = Arena.ofShared()) {
            freed = arena.allocate(size);
        }
        RpcClient client = connect(listen(SCM).handle("freed", _ -> freed));
        Procedure echo = client.procedure("echo");
        assertFails(
                Kind.BAD_BUFFER, false, () -> echo.call(freed, Arena.ofAuto().allocate(size)));
        assertFails(Kind.BAD_BUFFER, true, () -> echo.call(Arena.ofAuto().allocate(size), freed));
        assertFails(Kind.BAD_BUFFER, true, () -> client.procedure("freed").call(NONE));
        assertEchoes(client, size);
    }

    @Test
    void aTruncatedFileFailsTheCallAndTheServerGoesOn(@TempDir Path directory) throws Exception {
        try (var file = FileChannel.open(
                directory.resolve("file"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20, Arena.ofAuto());
            file.truncate(0);
            RpcClient client = connect(listen(SCM)
                    .handleInline("get", request -> mapped.asSlice(0, request.size()))
                    .handleInline("put", _ -> mapped, _ -> MemorySegment.NULL));
            for (String name : List.of("get", "put")) {
                for (int size : new int[] {64, 100_000}) {
                    assertThatThrownBy(() -> client.procedure(name).call(new byte[size]))
                            .as("%s of %d bytes", name, size)
                            .isInstanceOfSatisfying(
                                    RpcException.class,
                                    e -> assertThat(e.kind()).isNotEqualTo(Kind.TIMED_OUT));
                    assertEchoes(client, 64);
                }
            }
        }
    }

    /** Compiled code runs on past a fault in a mapping, so the calls are warmed up first. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWarmCallIntoATruncatedFileFails(boolean atTheServer, @TempDir Path directory) throws Exception {
        try (var file = FileChannel.open(
                directory.resolve("file"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 8, Arena.ofAuto());
            RpcClient client = connect(listen(SCM).handleInline("put", _ -> mapped, _ -> MemorySegment.NULL));
            Procedure procedure = client.procedure(atTheServer ? "put" : "echo").withTimeout(Duration.ofSeconds(10));
            MemorySegment request = MemorySegment.ofArray(new byte[8]);
            for (int round = 0; round < 40; round++) {
                Stream.generate(() -> procedure.callAsync(request, mapped))
                        .limit(500)
                        .toList()
                        .forEach(CompletableFuture::join);
            }
            file.truncate(0);
            assertFails(Kind.BAD_BUFFER, !atTheServer, () -> procedure.call(request, mapped));
            assertEchoes(client, 64);
        }
    }

    @Test
    void aPayloadMayBePlacedInMemoryThatIsRegisteredReadOnly() throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(100_000);
        RpcServer server = listen(SCM).handle("placed", _ -> memory, Request::payload);
        server.register(memory.asReadOnly());
        byte[] request = random(100_000);
        Procedure placed = connect(server).procedure("placed").withTimeout(Duration.ofSeconds(10));
        assertThat(Arrays.mismatch(placed.call(request), request)).isEqualTo(-1);
    }

    @Test
    void anInlinePayloadLastsUntilItsLongReplyIsReleased() throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20);
        var released = new CompletableFuture<byte[]>();
        RpcServer server = listen(SCM).handleInline("get", request -> {
            request.onRelease(() -> released.complete(request.bytes()));
            return memory;
        });
        server.register(memory);
        RpcClient client = connect(server);
        whileNobodyPolls(client, () -> {
                    var _ = client.procedure("get").callAsync(new byte[] {1});
                    return client.procedure("echo").callAsync(new byte[] {2});
                })
                .get();
        assertThat(released.get()).containsExactly(1);
    }

    @Test
    void aStoppedClientDoesNotHoldAReplyThatCameLate() throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20);
        var released = new CountDownLatch(1);
        PayloadPlacement placement = request -> {
            request.onRelease(released::countDown);
            return memory;
        };
        RpcServer server = listen(SCM).handle("late", placement, _ -> {
            Thread.sleep(Duration.ofNanos(2 * RpcSession.GRACE_NANOS).plusMillis(500));
            return memory;
        });
        server.register(memory);
        RpcClient client = connect(server);
        Procedure late = client.procedure("late").withTimeout(Duration.ofMillis(200));
        assertThat(whileNobodyPolls(client, () -> {
                    client.engine().startNow(new ClientCall(late, MemorySegment.NULL, null));
                    return released.await(10, TimeUnit.SECONDS);
                }))
                .isTrue();
    }

    @Test
    void aClientThatResumesAfterADeadlineKeepsItsConnection() throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(1 << 20);
        var released = new CountDownLatch(1);
        var gate = new Gate();
        RpcServer server = listen(SCM).handle("block", gate).handleInline("get", request -> {
            request.onRelease(released::countDown);
            return memory;
        });
        server.register(memory);
        RpcClient client = connect(server);
        CompletableFuture<byte[]> other = client.procedure("block").callAsync(NONE);
        gate.entered.take();
        Procedure get = client.procedure("get").withTimeout(Duration.ofMillis(200));
        var call = new ClientCall(get, MemorySegment.NULL, null);
        whileNobodyPolls(client, () -> {
            client.engine().startNow(call);
            while (call.remote == null && call.failure == null) {
                client.loop().poll();
            }
            released.await(); // The server has revoked its offer.
            return call;
        });
        assertEchoes(client, 64);
        gate.open.countDown();
        assertThat(other.get()).isEmpty();
    }

    /** Runs a task as the owner of a client's loop, which stands still meanwhile as in a stopped process. */
    private static <T> T whileNobodyPolls(RpcClient client, Callable<T> task) throws Exception {
        var result = new FutureTask<>(task);
        client.loop().post(result);
        return result.get();
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // The handler makes this mistake on purpose.
    void confinedMemoryIsRefused() throws Exception {
        RpcClient client =
                connect(listen(SCM).handle("confined", _ -> Arena.ofConfined().allocate(8)));
        try (Arena arena = Arena.ofConfined()) {
            assertThatThrownBy(() -> client.procedure("echo").call(arena.allocate(8), MemorySegment.NULL))
                    .isInstanceOf(IllegalArgumentException.class);
        }
        assertThat(assertFails(
                        Kind.HANDLER_FAILED,
                        true,
                        () -> client.procedure("confined").call(NONE)))
                .hasMessageContaining("confined");
    }
}
