package weft.rpc;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.ConnectionRequest;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.fabric.TlsStream;
import weft.rpc.transport.CallLoop;
import weft.rpc.transport.Channel;
import weft.rpc.transport.Frame;
import weft.rpc.transport.ServerRegions;

/** A server's listener, its clients and its orderly close. Only the event loop's owner calls it. */
final class ServerEngine implements CallLoop.Engine {
    static final System.Logger LOG = System.getLogger("weft");

    final CallLoop loop;
    final RpcOptions options;
    final Routes routes = new Routes();
    final ServerRegions regions = new ServerRegions();
    final RpcCounters counters = new RpcCounters();

    private final Fabric fabric;
    private final Listener listener;
    private final Executor handlers;
    private final ArrayList<Runnable> unstarted = new ArrayList<>();
    private final Set<ServerSession> sessions = new LinkedHashSet<>();
    private final MemorySegment scratch = Arena.ofAuto().allocate(Frame.LONGEST_BODY, Long.BYTES);
    private MemorySegment scratchView = scratch;
    private long memory;
    private boolean serving;
    private boolean closing;
    private long closeDeadline;
    private @Nullable Runnable closeObserver;

    ServerEngine(
            Fabric fabric,
            Address local,
            RpcOptions options,
            LongSupplier clock,
            Executor background,
            Executor handlers)
            throws FabricException {
        this.fabric = fabric;
        this.options = options;
        this.handlers = handlers;
        this.loop = new CallLoop(fabric.createQueue(64), clock, background, this);
        this.listener = fabric.connections().listen(local, options.endpoint());
    }

    Address address() {
        return listener.address();
    }

    void start() {
        if (!closing) {
            serving = true;
            listener.onRequest(() -> loop.post(this::acceptOne));
            while (acceptOne()) {
                // These clients came before the start.
            }
        }
    }

    private boolean acceptOne() {
        ConnectionRequest request = closing ? null : listener.poll();
        if (request == null) {
            return false;
        }
        try {
            if (sessions.size() < options.maxClients()) {
                Channel channel = Channel.of(
                        loop,
                        fabric,
                        options.connection(),
                        request::accept,
                        endpoint -> TlsStream.accept(endpoint, options.connection()));
                var session = new ServerSession(this, channel);
                sessions.add(session);
                channel.start(session);
            }
        } catch (FabricException e) {
            LOG.log(System.Logger.Level.WARNING, e::getMessage);
        } finally {
            request.reject(new byte[0]); // Does nothing unless it was not accepted.
        }
        return true;
    }

    /** Copies an inline handler's payload out of the peer's reach. The copy lasts until the next one is made. */
    MemorySegment scratchCopy(MemorySegment source, long offset, int length) {
        MemorySegment.copy(source, offset, scratch, 0, length);
        if (scratchView.byteSize() != length) {
            scratchView = scratch.asSlice(0, length);
        }
        return scratchView;
    }

    /** Has a handler's task started at the end of this turn. */
    void dispatch(Runnable task) {
        unstarted.add(task);
    }

    /** The first task starts the others, so that a batch of calls wakes a carrier thread once. */
    private void startHandlers() {
        Runnable[] tasks = unstarted.toArray(Runnable[]::new);
        handlers.execute(() -> {
            int next = 1;
            try {
                for (; next < tasks.length; next++) {
                    handlers.execute(tasks[next]);
                }
            } finally {
                tasks[0].run();
                for (; next < tasks.length; next++) {
                    tasks[next].run(); // Its own thread could not start.
                }
            }
        });
        unstarted.clear();
        loop.onThreadWoken();
    }

    boolean hasMemoryFor(int bytes) {
        return memory + bytes <= Runtime.getRuntime().maxMemory() / 2;
    }

    void charge(long bytes) {
        memory += bytes;
    }

    void remove(ServerSession session) {
        sessions.remove(session);
    }

    boolean isClosing() {
        return closing;
    }

    /** Refuses new clients and calls, and runs an action once the calls in progress have finished or run out of time. */
    void close(Runnable whenDone) {
        closing = true;
        closeObserver = whenDone;
        closeDeadline = loop.updateTime() + options.timeout().toNanos();
        loop.wakeAt(closeDeadline);
        listener.close();
        List.copyOf(sessions).forEach(ServerSession::leaveIfIdle);
    }

    @Override
    public boolean hasWork() {
        return serving || closeObserver != null;
    }

    @Override
    public boolean hasResults() {
        return !unstarted.isEmpty() || (closeObserver != null && sessions.isEmpty());
    }

    @Override
    public void deliver(long now) {
        if (!unstarted.isEmpty()) {
            startHandlers();
        }
        Runnable observer = closeObserver;
        if (observer != null && sessions.isEmpty()) {
            closeObserver = null;
            serving = false;
            loop.stop();
            observer.run();
        }
    }

    @Override
    public void onTimer(long now) {
        if (closing && now - closeDeadline >= 0) {
            List.copyOf(sessions).forEach(session -> session.end(Reason.CLOSED, "the server has closed"));
            sessions.clear();
        } else if (closing) {
            loop.wakeAt(closeDeadline);
        }
        List.copyOf(sessions).forEach(session -> session.onTimer(now));
    }
}
