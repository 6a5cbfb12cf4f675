package weft.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.rpc.Procedure;
import weft.rpc.RpcClient;
import weft.rpc.RpcException;
import weft.rpc.RpcException.Kind;
import weft.rpc.RpcServer;

/** The store in real processes, which are killed and stopped under load. */
class BlockStoreTest {
    private static final int SIZE = 4 << 20;
    private static final MemorySegment VALUE = value();

    private final List<Process> children = new ArrayList<>();
    private final MemorySegment buffer = Arena.ofAuto().allocate(SIZE);

    @TempDir
    Path directory;

    private static MemorySegment value() {
        byte[] bytes = new byte[SIZE];
        new SplittableRandom(1).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"scm+shm", "scm+tcp", "rsocket+shm"})
    void aClientOutlivesAStoppedAndAKilledServer(String scheme) throws Exception {
        String file = directory.resolve("blocks").toString();
        Process server = start(BlockClient.class, scheme + "://127.0.0.1:0", file);
        String address = lineOf(server).replace("serving on ", "");
        try (RpcClient client = RpcClient.connect(address)) {
            var store = new BlockClient(client);
            store.put(0, VALUE);

            Procedure get = client.procedure("get").withHeader(new byte[4]);
            CompletableFuture<Throwable> stopped = getUntilFailure(get.withTimeout(Duration.ofSeconds(1)));
            signal("STOP", server);
            assertThat(stopped.get())
                    .isInstanceOfSatisfying(
                            RpcException.class, e -> assertThat(e.kind()).isEqualTo(Kind.TIMED_OUT));
            buffer.fill((byte) 0);
            signal("CONT", server);
            MemorySegment other = Arena.ofAuto().allocate(SIZE);
            assertThat(store.get(0, other)).isEqualTo(SIZE);
            assertThat(other.mismatch(VALUE)).isEqualTo(-1);
            assertThat(buffer.mismatch(other.fill((byte) 0)))
                    .as("a late transfer")
                    .isEqualTo(-1);

            signal("STOP", server);
            CompletableFuture<Throwable> killed =
                    get.callAsync(MemorySegment.NULL, buffer).handle((_, failure) -> failure);
            // Calls leave in order, so once a later one has timed out the kill finds that one in flight.
            Procedure brief = get.withTimeout(Duration.ofMillis(200));
            assertThat(catchThrowableOfType(RpcException.class, () -> brief.call(MemorySegment.NULL, other))
                            .kind())
                    .isEqualTo(Kind.TIMED_OUT);
            server.destroyForcibly().waitFor();
            assertThat(killed.get())
                    .isInstanceOfSatisfying(
                            RpcException.class, e -> assertThat(e.kind()).isEqualTo(Kind.CONNECTION_LOST));
            start(BlockClient.class, address, file);
            assertThat(store.get(0, other)).isEqualTo(SIZE);
            assertThat(other.mismatch(VALUE)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"scm+shm", "scm+tcp", "rsocket+shm"})
    void aServerOutlivesAStoppedAndAKilledClient(String scheme) throws Exception {
        try (RpcServer server = BlockStore.serve(scheme + "://127.0.0.1:0", directory.resolve("blocks"), 4L << 30);
                RpcClient client = RpcClient.connect(server.address().toString())) {
            Process load = start(Load.class, server.address().toString());
            lineOf(load);
            for (String signal : List.of("STOP", "CONT", "KILL")) {
                signal(signal, load);
                assertThat(new BlockClient(client).get(0, buffer.fill((byte) 0)))
                        .isEqualTo(SIZE);
                assertThat(buffer.mismatch(VALUE)).isEqualTo(-1);
                if (signal.equals("CONT")) {
                    for (long before = server.counters().calls();
                            server.counters().calls() < before + 4; ) {
                        Thread.sleep(1);
                    }
                }
            }
            while (server.counters().inFlight() > 0) { // The dead client's calls are released.
                Thread.sleep(1);
            }
        }
    }

    /** Puts and gets one value until it is killed. */
    static final class Load {
        private Load() {}

        static void main(String[] arguments) throws IOException {
            var store = new BlockClient(RpcClient.connect(arguments[0]));
            MemorySegment buffer = Arena.ofAuto().allocate(SIZE);
            store.put(0, VALUE);
            IO.println("running");
            while (store.get(0, buffer) == SIZE && buffer.mismatch(VALUE) < 0) {
                store.put(0, VALUE);
            }
        }
    }

    private CompletableFuture<Throwable> getUntilFailure(Procedure get) {
        return CompletableFuture.supplyAsync(
                () -> catchThrowableOfType(Throwable.class, () -> {
                    while (get.call(MemorySegment.NULL, buffer) == SIZE) {
                        assertThat(buffer.mismatch(VALUE)).isEqualTo(-1);
                    }
                }),
                task -> Thread.ofPlatform().start(task));
    }

    private Process start(Class<?> main, String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "--class-path=" + System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        children.add(new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start());
        return children.getLast();
    }

    private static String lineOf(Process process) throws IOException {
        return Objects.requireNonNull(process.inputReader(UTF_8).readLine(), "the process ended without a word");
    }

    private static void signal(String name, Process process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @AfterEach
    void killChildren() {
        children.forEach(Process::destroyForcibly);
    }
}
