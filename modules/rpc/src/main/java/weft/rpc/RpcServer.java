package weft.rpc;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.rpc.transport.CallLoop;

/**
 * Answers calls. Add the handlers, and then {@link #start} it. A started server keeps the JVM alive until it is closed.
 *
 * {@snippet :
 * var server = RpcServer.listen("scm://127.0.0.1:7471").handle("echo", Request::payload).start();
 * }
 */
public final class RpcServer implements AutoCloseable {
    /** The server whose handler the current thread runs. */
    private static final ScopedValue<RpcServer> CURRENT = ScopedValue.newInstance();

    private final Fabric fabric;
    private final ServerEngine engine;
    private final AtomicBoolean closing = new AtomicBoolean();
    private final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();
    private boolean started;

    private RpcServer(Fabric fabric, Address local, RpcOptions options) throws FabricException {
        ThreadFactory threads = Thread.ofVirtual().name("weft-rpc-handler").factory();
        ScopedValue.Carrier mine = ScopedValue.where(CURRENT, this);
        this.fabric = fabric;
        this.engine = new ServerEngine(
                fabric,
                local,
                options,
                System::nanoTime,
                CallLoop.backgroundThread("weft-rpc-server", false),
                task -> threads.newThread(() -> mine.run(task)).start());
        engine.counters.addTo(fabric, "server");
    }

    /** As {@link #listen(String, RpcOptions)}, with the default options. */
    public static RpcServer listen(String address) throws FabricException {
        return listen(address, RpcOptions.defaults());
    }

    /**
     * Listens at an {@link Address}. Clients wait until the server is started.
     *
     * @throws IllegalArgumentException if the address or a setting is malformed
     */
    public static RpcServer listen(String address, RpcOptions options) throws FabricException {
        Address local = Address.parse(address);
        Fabric fabric = options.fabricFor(local).open();
        try {
            return new RpcServer(fabric, local, options);
        } catch (FabricException | RuntimeException e) {
            fabric.close();
            throw e;
        }
    }

    /**
     * Adds a handler, which gets a new virtual thread for each call.
     *
     * @throws IllegalArgumentException if the name is taken, or does not have 1 to 255 bytes in UTF-8
     * @throws IllegalStateException if the server has been started
     */
    public RpcServer handle(String name, Handler handler) {
        return add(name, null, handler, false);
    }

    /** As {@link #handle(String, Handler)}, with each payload put straight into memory that the program chooses. */
    public RpcServer handle(String name, PayloadPlacement placement, Handler handler) {
        return add(name, Objects.requireNonNull(placement), handler, false);
    }

    /**
     * As {@link #handle(String, Handler)}, but the handler runs on the server's one thread. That is quickest, and holds
     * up every other call meanwhile, so the handler must not block.
     */
    public RpcServer handleInline(String name, Handler handler) {
        return add(name, null, handler, true);
    }

    /** As {@link #handleInline(String, Handler)}, with each payload put straight into memory that the program chooses. */
    public RpcServer handleInline(String name, PayloadPlacement placement, Handler handler) {
        return add(name, Objects.requireNonNull(placement), handler, true);
    }

    private synchronized RpcServer add(
            String name, @Nullable PayloadPlacement placement, Handler handler, boolean inline) {
        if (started) {
            throw new IllegalStateException("the server has been started; add its handlers before that");
        }
        engine.routes.add(name, placement, handler, inline);
        return this;
    }

    /**
     * Registers native memory, so that long replies from it, and long requests placed in it, move by remote read and
     * write. A client is given only the part that its call uses, until the call ends.
     */
    public Region register(MemorySegment memory) throws FabricException {
        return engine.regions.add(fabric.register(memory));
    }

    /**
     * Maps a file read-only, as {@link Fabric#share} does, for replies from the region's segment. A client on shared
     * memory reads those with one copy. <b>A client without TLS that has had one long reply can read the whole file.</b>
     */
    public Region share(Path file) throws FabricException {
        return engine.regions.add(fabric.share(file));
    }

    /** Begins to serve, and returns at once. */
    public synchronized RpcServer start() {
        if (!started) {
            started = true;
            engine.loop.post(engine::start);
        }
        return this;
    }

    /** The address to connect to, with the port that was picked. */
    public Address address() {
        return engine.address();
    }

    /** The calls so far. A call's latency here is from its first frame until its reply has left. */
    public RpcCounters counters() {
        return engine.counters;
    }

    /** The server's own fabric, for its counters and connections. */
    public Fabric fabric() {
        return fabric;
    }

    /**
     * Refuses new clients and calls, and waits for the calls in progress, for at most the options' {@linkplain
     * RpcOptions#withTimeout time-out}. Called from a handler, it returns at once, and the close goes on.
     */
    @Override
    public void close() {
        if (engine.loop.owner.isCurrentThread() || (CURRENT.isBound() && equals(CURRENT.get()))) {
            Thread.ofPlatform().name("weft-rpc-close").daemon(false).start(this::close);
        } else if (closing.compareAndSet(false, true)) {
            try {
                engine.loop.runAndWait(engine::close);
                fabric.close();
            } catch (UncheckedIOException e) {
                // The clients that missed a reply see their connections fail.
                ServerEngine.LOG.log(System.Logger.Level.DEBUG, e::getMessage);
            } finally {
                closed.complete(null);
            }
        } else {
            closed.join();
        }
    }
}
