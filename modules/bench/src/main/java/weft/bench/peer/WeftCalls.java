package weft.bench.peer;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import weft.rpc.Procedure;
import weft.rpc.Request;
import weft.rpc.RpcClient;
import weft.rpc.RpcServer;

/** Weft's rpc, with scm on shared memory. */
final class WeftCalls extends CallTraffic {
    private static final String HOST = "scm+shm://127.0.0.1:";

    private @Nullable Procedure procedure;
    private Runnable closer = () -> {};

    WeftCalls(Side side, Pattern pattern) {
        super(side, pattern);
    }

    @Override
    int serve(Path file) throws IOException {
        RpcServer server = RpcServer.listen(HOST + 0);
        closer = server::close;
        MemorySegment value = server.share(file).segment();
        switch (pattern) {
            case THREADED -> server.handle("call", Request::payload);
            case FILE -> server.handleInline("call", _ -> value);
            default -> server.handleInline("call", Request::payload);
        }
        return server.start().address().port();
    }

    @Override
    void connect(int port) throws IOException {
        RpcClient client = RpcClient.connect(HOST + port);
        closer = client::close;
        procedure = client.procedure("call");
    }

    @Override
    Caller newCaller() {
        Procedure call = Objects.requireNonNull(procedure);
        MemorySegment request = pattern == Pattern.FILE ? MemorySegment.NULL : side.buffer(Arena.ofAuto());
        MemorySegment reply = side.buffer(Arena.ofAuto());
        return () -> call.call(request, reply);
    }

    @Override
    CompletableFuture<?> chain(long count) {
        var chain = new Chain(count);
        chain.accept(side.size(), null);
        return chain.done;
    }

    private final class Chain implements BiConsumer<Integer, @Nullable Throwable> {
        final CompletableFuture<Long> done = new CompletableFuture<>();
        private final MemorySegment request = Arena.ofAuto().allocate(side.size());
        private final MemorySegment reply = Arena.ofAuto().allocate(side.size());
        private long left;

        Chain(long count) {
            left = count;
        }

        @Override
        public void accept(Integer length, @Nullable Throwable failure) {
            if (failure != null || length != side.size()) {
                done.completeExceptionally(new IOException("a call failed, or its reply was cut short", failure));
            } else if (left-- == 0) {
                done.complete(0L);
            } else {
                var _ = Objects.requireNonNull(procedure)
                        .callAsync(request, reply)
                        .whenComplete(this);
            }
        }
    }

    @Override
    void closeLibrary() {
        closer.run();
    }
}
