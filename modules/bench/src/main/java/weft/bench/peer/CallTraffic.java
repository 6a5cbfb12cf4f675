package weft.bench.peer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Calls to a server in the other process, with default settings, in one of four patterns. The server's own threads
 * answer, so the responder only keeps it alive.
 */
abstract class CallTraffic extends PeerTraffic {
    private static final int IN_FLIGHT = 64;
    private static final int THREADS = 16;

    enum Pattern {
        /** One blocking caller, and a handler on the server's network thread that returns its payload. */
        INLINE,
        /** The same handler, with each reply's callback making the next call. */
        PIPELINED,
        /** Blocking callers on platform threads, and the same handler on the library's default threads. */
        THREADED,
        /** One blocking caller that reads a value of a mapped file into its own buffer. */
        FILE
    }

    /** One thread's blocking call, with its own buffers. It returns the reply's length. */
    interface Caller {
        int call() throws IOException;
    }

    final Side side;
    final Pattern pattern;

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final List<Caller> callers = new ArrayList<>();

    CallTraffic(Side side, Pattern pattern) {
        this.side = side;
        this.pattern = pattern;
    }

    /** Starts the server, and returns its port. */
    abstract int serve(Path file) throws IOException;

    abstract void connect(int port) throws IOException;

    abstract Caller newCaller();

    /** Makes calls one after another without blocking, and completes when it has made them all. */
    abstract CompletableFuture<?> chain(long count);

    abstract void closeLibrary();

    @Override
    final void connect() throws IOException {
        Path port = side.directory().resolve("port");
        if (!side.initiates()) {
            Path file = Files.write(side.directory().resolve("value"), new byte[side.size()]);
            Files.move(Files.writeString(side.directory().resolve("new"), Integer.toString(serve(file))), port);
            return;
        }
        while (!Files.exists(port)) { // If the responder fails, this process exits.
            LockSupport.parkNanos(1_000_000);
        }
        connect(Integer.parseInt(Files.readString(port)));
        Stream.generate(this::newCaller)
                .limit(pattern == Pattern.THREADED ? THREADS : 1)
                .forEach(callers::add);
    }

    /** A blocking call cannot be split, so the whole of it happens in {@link #receive}. */
    @Override
    public final void send() {}

    @Override
    public final boolean receive() throws IOException {
        check(callers.getFirst().call());
        return true;
    }

    @Override
    public final void flood(long count) throws IOException {
        switch (pattern) {
            case PIPELINED -> inParallel(IN_FLIGHT, count, (_, share) -> chain(share));
            case THREADED ->
                inParallel(THREADS, count, (lane, share) -> threads.submit(() -> repeat(callers.get(lane), share)));
            default -> repeat(callers.getFirst(), count);
        }
    }

    private long repeat(Caller caller, long count) throws IOException {
        for (long i = 0; i < count; i++) {
            check(caller.call());
        }
        return count;
    }

    private static void inParallel(int lanes, long count, BiFunction<Integer, Long, Future<?>> start)
            throws IOException {
        var started = new ArrayList<Future<?>>();
        for (int lane = 0; lane < Math.min(lanes, count); lane++) {
            started.add(start.apply(lane, (count + lanes - 1 - lane) / lanes));
        }
        try {
            for (Future<?> lane : started) {
                lane.get();
            }
        } catch (ExecutionException | InterruptedException e) {
            throw new IOException(e);
        }
    }

    final void check(int length) throws IOException {
        if (length != side.size()) {
            throw new IOException("a reply has " + length + " bytes, not " + side.size());
        }
    }

    @Override
    public final long echo(long count) {
        return count;
    }

    @Override
    public final long drain(long count) {
        return count;
    }

    @Override
    public final void close() {
        threads.close();
        closeLibrary();
    }
}
