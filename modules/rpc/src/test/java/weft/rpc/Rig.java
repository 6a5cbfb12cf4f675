package weft.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import weft.fabric.FabricException;
import weft.rpc.RpcException.Kind;

/** Closes what a test has opened, the latest first. */
abstract class Rig {
    static final byte[] NONE = {};
    static final String SCM = "scm+shm";

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    static Stream<String> schemes() {
        return Stream.of("scm+shm", "scm+tcp", "rsocket+shm", "rsocket+tcp", "o2ib+shm");
    }

    <T extends AutoCloseable> T own(T resource) {
        opened.addFirst(resource);
        return resource;
    }

    RpcServer listen(String scheme) throws FabricException {
        return listen(scheme, RpcOptions.defaults());
    }

    RpcServer listen(String scheme, RpcOptions options) throws FabricException {
        return own(RpcServer.listen(scheme + "://127.0.0.1:0", options)).handleInline("echo", Request::payload);
    }

    RpcClient connect(RpcServer server) throws FabricException {
        return connect(server, RpcOptions.defaults());
    }

    RpcClient connect(RpcServer server, RpcOptions options) throws FabricException {
        return own(RpcClient.connect(server.start().address().toString(), options));
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }

    static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return bytes;
    }

    static MemorySegment text(String text) {
        return MemorySegment.ofArray(text.getBytes(UTF_8));
    }

    static void assertEchoes(RpcClient client, int size) throws RpcException {
        byte[] request = random(size);
        assertThat(Arrays.mismatch(client.procedure("echo").call(request), request))
                .as("%d bytes", size)
                .isEqualTo(-1);
    }

    static RpcException assertFails(Kind kind, boolean mayHaveRun, ThrowingCallable call) {
        Throwable thrown = catchThrowableOfType(Throwable.class, call);
        Throwable cause = thrown == null || thrown instanceof RpcException ? thrown : thrown.getCause();
        assertThat(cause).isInstanceOf(RpcException.class);
        RpcException failure = (RpcException) Objects.requireNonNull(cause);
        assertThat(List.of(failure.kind(), failure.mayHaveRun()))
                .as(failure.getMessage())
                .containsExactly(kind, mayHaveRun);
        return failure;
    }

    /** The test's own time-out bounds the wait. */
    static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }

    /** A handler that runs until it is let go. */
    static final class Gate implements Handler {
        final BlockingQueue<Request> entered = new LinkedBlockingQueue<>();
        final CountDownLatch open = new CountDownLatch(1);

        @Override
        public MemorySegment handle(Request request) throws InterruptedException {
            entered.add(request);
            open.await();
            return request.payload();
        }
    }
}
