package weft.sockets.link;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/**
 * A process's {@link PooledStream}s. Making shared memory costs several times what a TCP connect does, so a client that comes
 * back to a server just after closing a socket asks for a stream that can be used again. Thread-safe.
 */
public final class StreamPool {
    /** In use or not. Further connections get a stream of their own. */
    private static final int MOST = 256;

    private static final long SWEEP_MILLIS = 100;

    private final ScheduledExecutorService worker;
    private final long restNanos;
    private final Habits habits;

    // Whoever removes a line from one of these has it.
    private final SequencedMap<PooledStream, Deadline> resting = new LinkedHashMap<>();
    private final Map<PooledStream, Deadline> calling = new HashMap<>();
    private final Set<PooledStream> retired = new HashSet<>();

    private int count;
    private boolean sweeping;
    private boolean closed;

    StreamPool(ScheduledExecutorService worker, long restNanos) {
        this.worker = worker;
        this.restNanos = Math.min(restNanos, Deadline.NEVER / 2);
        this.habits = new Habits(restNanos);
        this.closed = restNanos == 0;
    }

    /** Notes that a socket to a server has been closed. */
    void onLeft(InetSocketAddress server) {
        habits.onLeft(server);
    }

    /** Whether a new connection to a server should be a line. Ask once for each connect. */
    public synchronized boolean isWantedFor(InetSocketAddress server) {
        return !closed && count < MOST && habits.onConnect(server);
    }

    /** Makes a line of a new connection, and returns its first socket's wire; or the same wire, if there is no room. */
    public FabricStream adopt(Fabric fabric, FabricStream wire, PooledStream.Side side) {
        synchronized (this) {
            if (closed || count == MOST) {
                return wire;
            }
            count++;
        }
        try {
            return new PooledStream(this, wire, fabric.allocate(Marks.BYTES, Access.REMOTE_WRITE), side).let();
        } catch (FabricException noRoom) {
            synchronized (this) {
                count--;
            }
            return wire;
        }
    }

    /** Greets a server on a free line, if there is one. Unless {@link #claim} comes first, the deadline aborts it. */
    public synchronized @Nullable PooledStream call(
            InetSocketAddress server, SocketGreeting greeting, Deadline deadline) {
        PooledStream.Side wanted = new PooledStream.Caller(server);
        for (var lines = resting.reversed().keySet().iterator(); lines.hasNext(); ) {
            PooledStream line = lines.next();
            try {
                if (!line.side().equals(wanted) || !line.isFree()) {
                    continue;
                }
                if (line.greet(greeting)) {
                    lines.remove();
                    calling.put(line, deadline);
                    habits.onReused(server);
                    return line;
                }
            } catch (FabricException unusable) {
                // As for a greeting that did not go.
            }
            lines.remove();
            line.close();
        }
        return null;
    }

    /** Ends a call. Returns false if its deadline has come first. */
    public synchronized boolean claim(PooledStream line) {
        return calling.remove(line) != null;
    }

    synchronized void rest(PooledStream line) {
        if (closed) {
            line.close();
            return;
        }
        // The callee waits longer, so that a call seldom meets its giving up.
        resting.put(line, Deadline.after(line.side() instanceof PooledStream.Callee ? 2 * restNanos : restNanos));
        sweepSoon();
        if (line.side() instanceof PooledStream.Callee(var onCall) && listen(line, onCall) != null) {
            worker.execute(() -> serve(line, onCall));
        }
    }

    /** Returns a resting line's call if it has come, and otherwise arranges for it to be served. */
    private @Nullable SocketGreeting listen(PooledStream line, BiConsumer<PooledStream, SocketGreeting> onCall) {
        try {
            SocketGreeting call;
            do {
                call = line.hear();
            } while (call == null && !line.notifyWhenHeard(() -> worker.execute(() -> serve(line, onCall))));
            return call;
        } catch (FabricException unusable) {
            resting.remove(line);
            line.close();
            return null;
        }
    }

    private void serve(PooledStream line, BiConsumer<PooledStream, SocketGreeting> onCall) {
        SocketGreeting call;
        synchronized (this) {
            call = resting.containsKey(line) ? listen(line, onCall) : null;
            if (call == null) {
                return;
            }
            resting.remove(line);
        }
        onCall.accept(line, call); // It takes the listener's lock, under which lines are aborted.
    }

    synchronized void retire(PooledStream line) {
        retired.add(line);
        sweepSoon();
    }

    /** Closes the resting lines, and lets no more rest. */
    synchronized void close() {
        closed = true;
        resting.keySet().forEach(PooledStream::close);
        resting.clear();
    }

    private void sweepSoon() {
        if (!sweeping && !closed) {
            sweeping = true;
            var _ = worker.schedule(this::sweep, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void sweep() {
        List<PooledStream> freed;
        synchronized (this) {
            takeOverdue(resting).forEach(PooledStream::close);
            takeOverdue(calling).forEach(PooledStream::abort);
            freed = new ArrayList<>(retired);
        }
        freed.removeIf(line -> !line.tryFree()); // Slow when the process has many connections.
        synchronized (this) {
            freed.forEach(retired::remove);
            count -= freed.size();
            sweeping = false;
            if (!resting.isEmpty() || !calling.isEmpty() || !retired.isEmpty()) {
                sweepSoon();
            }
        }
    }

    private static List<PooledStream> takeOverdue(Map<PooledStream, Deadline> lines) {
        List<PooledStream> overdue = new ArrayList<>();
        lines.forEach((line, deadline) -> {
            if (deadline.hasPassed()) {
                overdue.add(line);
            }
        });
        overdue.forEach(lines::remove);
        return overdue;
    }
}
