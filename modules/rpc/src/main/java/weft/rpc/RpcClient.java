package weft.rpc;

import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.rpc.transport.CallLoop;
import weft.rpc.transport.LoopOwner;

/**
 * Calls one server. Any number of threads share a client, and its one connection. When that is lost the client
 * connects again, with back-off, and new calls wait for that until their deadlines.
 *
 * {@snippet :
 * try (var client = RpcClient.connect("scm://127.0.0.1:7471")) {
 *     byte[] reply = client.procedure("echo").call("hello".getBytes(UTF_8));
 * }
 * }
 */
public final class RpcClient implements AutoCloseable {
    private final Address server;
    private final RpcOptions options;
    private final Fabric fabric;
    private final ClientEngine engine;
    private final CallLoop loop;
    private final AtomicInteger posted = new AtomicInteger();
    private final AtomicBoolean closed = new AtomicBoolean();

    private RpcClient(Address server, RpcOptions options, Fabric fabric) throws FabricException {
        this.server = server;
        this.options = options;
        this.fabric = fabric;
        this.engine = new ClientEngine(
                fabric,
                server,
                options,
                System::nanoTime,
                CallLoop.backgroundThread("weft-rpc-client", true),
                task -> Thread.ofVirtual().name("weft-rpc-connect").start(task));
        this.loop = engine.loop;
        engine.counters.addTo(fabric, "client");
    }

    /** As {@link #connect(String, RpcOptions)}, with the default options. */
    public static RpcClient connect(String address) throws FabricException {
        return connect(address, RpcOptions.defaults());
    }

    /**
     * Connects to an {@link Address}, and waits for the server's greeting.
     *
     * @throws FabricException if that first attempt fails
     * @throws IllegalArgumentException if the address or a setting is malformed
     */
    public static RpcClient connect(String address, RpcOptions options) throws FabricException {
        RpcClient client = open(address, options);
        var attempt = new CompletableFuture<@Nullable FabricException>();
        client.loop.post(() -> client.engine.connect(attempt::complete));
        FabricException failure;
        try {
            failure = attempt.get();
        } catch (InterruptedException | ExecutionException e) {
            Thread.currentThread().interrupt();
            failure = new FabricException(Reason.INTERRUPTED, "the thread was interrupted while it connected", e);
        }
        if (failure != null) {
            client.close();
            throw new FabricException(failure.reason(), String.valueOf(failure.getMessage()), failure);
        }
        return client;
    }

    /**
     * Returns a client that connects with its first call, for a server that may not be up yet.
     *
     * @throws IllegalArgumentException if the address or a setting is malformed
     */
    public static RpcClient open(String address, RpcOptions options) throws FabricException {
        Address server = Address.parse(address);
        if (options.connection().serverName() != null && options.connection().tls() == null) {
            throw new IllegalArgumentException("only TLS can check the server's name; add withTls to the options");
        }
        // When a client closes, every call has its outcome, so there is nothing worth waiting long for.
        Fabric fabric = options.fabricFor(server).set("close_timeout", "1s").open();
        try {
            return new RpcClient(server, options, fabric);
        } catch (FabricException | RuntimeException e) {
            fabric.close();
            throw e;
        }
    }

    /**
     * Returns the means to call the handler with this name. Nothing is sent.
     *
     * @throws IllegalArgumentException unless the name has 1 to 255 bytes in UTF-8
     */
    public Procedure procedure(String name) {
        return new Procedure(this, name, server, options.timeout());
    }

    /** The calls so far. */
    public RpcCounters counters() {
        return engine.counters;
    }

    /** The client's own fabric. An adapter moves payloads to and from its {@linkplain Region regions} with no copy. */
    public Fabric fabric() {
        return fabric;
    }

    /** Cancels the calls in flight, waits until their buffers are free, and closes the fabric. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            loop.runAndWait(engine::close);
            try {
                fabric.close();
            } catch (UncheckedIOException _) {
                // Only frames that told the server to forget a call can have been lost.
            }
        }
    }

    ClientEngine engine() {
        return engine;
    }

    CallLoop loop() {
        return loop;
    }

    void start(ClientCall call) {
        LoopOwner.Suspension callback = loop.owner.resume();
        if (callback != null) {
            try {
                engine.startFromCallback(call);
            } finally {
                loop.owner.suspend(callback);
            }
        } else if (loop.owner.tryAcquire()) {
            try {
                engine.startNow(call);
            } finally {
                loop.release();
            }
        } else {
            post(call);
        }
    }

    /** Makes a call and waits for it. If the loop is free, this thread polls for the reply. */
    void run(ClientCall call) throws RpcException {
        Thread caller = Thread.currentThread();
        call.waiter = caller;
        if (loop.owner.tryAcquire() || loop.owner.resume() != null) {
            try {
                engine.startAndPoll(call);
            } finally {
                loop.release();
            }
        } else {
            post(call);
        }
        while (!call.done && !caller.isInterrupted()) {
            LockSupport.park(this);
        }
        if (!call.done) {
            cancel(call, "the thread was interrupted");
        }
        if (call.failure != null) {
            call.failure.fillInStackTrace();
            throw call.failure;
        }
    }

    /** Returns once the call is done, and its buffers are free. */
    void cancel(ClientCall call, String why) {
        loop.runAndWait(whenDone -> engine.cancel(call, why, whenDone));
    }

    private void post(ClientCall call) {
        if (posted.incrementAndGet() > options.maxCalls()) {
            posted.decrementAndGet();
            call.setFailure(RpcException.Kind.OVERLOADED, engine.tooManyCalls(), null);
            engine.counters.onRefused(RpcException.Kind.OVERLOADED);
            call.complete();
            return;
        }
        call.started = loop.nanoTime();
        loop.post(() -> {
            posted.decrementAndGet();
            engine.startPosted(call);
        });
    }
}
