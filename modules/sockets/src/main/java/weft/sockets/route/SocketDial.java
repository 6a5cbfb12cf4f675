package weft.sockets.route;

import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.sockets.link.Deadline;
import weft.sockets.link.FabricStream;
import weft.sockets.link.PooledStream;
import weft.sockets.link.Route;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketLink;
import weft.sockets.link.SocketSpinner;
import weft.sockets.link.Waiters;

/** One attempt to connect over Weft. It ends with a link, or with the reason for using TCP. Thread-safe. */
public final class SocketDial {
    static final String NO_LISTENER = "the peer does not listen on Weft";
    static final String REUSED = "both ends run on Weft, and had a stream to spare";

    private final Router router;
    private final InetSocketAddress remote;
    private final boolean required;
    private final Waiters waiters = new Waiters();
    private final Runnable wake = waiters::wake;
    private @Nullable Attempt attempt;
    private String reason;

    private record Request(String device, SocketGreeting greeting, Deadline deadline) {}

    private sealed interface Attempt {}

    /** A greeting is on its way down a line. If that fails, a new connection is made. */
    private record Calling(Request request, PooledStream line) implements Attempt {}

    private record Answered(Request request, FabricStream wire, SocketGreeting peer) implements Attempt {}

    private record Connecting(Request request, Fabric fabric, FabricStream wire) implements Attempt {}

    SocketDial(Router router, InetSocketAddress remote, String reason, boolean required) {
        this.router = router;
        this.remote = remote;
        this.reason = reason;
        this.required = required;
    }

    synchronized void start(String device, SocketGreeting greeting, Deadline deadline) {
        Request request = new Request(device, greeting, deadline);
        PooledStream line = router.links().lines().call(remote, greeting, deadline);
        attempt = line != null ? new Calling(request, line) : connect(request);
    }

    private @Nullable Attempt connect(Request request) {
        CompletionQueue queue = null;
        try {
            Fabric fabric = router.fabrics().on(request.device());
            queue = fabric.createQueue(1);
            EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM)
                    .withTimeout(Duration.ofNanos(Math.max(1, request.deadline().remaining())))
                    .withPrivateData(request.greeting().toBytes());
            Address server = Address.of(Router.PROVIDER, request.device(), remote);
            return new Connecting(
                    request, fabric, new FabricStream(fabric.connections().connect(server, queue, options), queue));
        } catch (FabricException | IllegalArgumentException | IllegalStateException e) {
            if (queue != null) {
                queue.close();
            }
            fail(e instanceof FabricException known ? explain(known) : e.toString());
            return null;
        }
    }

    synchronized void fail(String why) {
        reason = why;
    }

    /** Returns whether a call down a line is still without its outcome. */
    private synchronized boolean isCalling() {
        if (!(attempt instanceof Calling(Request request, PooledStream line))) {
            return false;
        }
        SocketGreeting peer = null;
        try {
            peer = line.hear();
            if (peer == null && !request.deadline().hasPassed()) {
                return true;
            }
        } catch (FabricException turnedAway) {
            // A new connection finds out why.
        }
        if (peer != null && router.links().lines().claim(line)) {
            attempt = new Answered(request, line.let(), peer);
        } else {
            hangUp(line);
            attempt = connect(request);
        }
        return false;
    }

    private void hangUp(PooledStream line) {
        if (router.links().lines().claim(line)) {
            line.abort();
        }
    }

    /**
     * Arranges for an action to run once, inside the fabric, when the attempt may have ended; ask again then. Returns
     * false if it has ended, so that {@link #finish} may be called.
     */
    public synchronized boolean notifyWhenDone(Runnable action) {
        while (isCalling()) {
            if (attempt instanceof Calling call && call.line().notifyWhenHeard(action)) {
                return true;
            }
        }
        return attempt instanceof Connecting pending
                && pending.wire().endpoint().stream().notifyWhen(ByteStream.WRITABLE, action);
    }

    /** Waits for the attempt to end, which its time-out bounds, or to be cancelled. */
    public void await(boolean interruptible) throws InterruptedIOException {
        BooleanSupplier done = () -> !notifyWhenDone(wake);
        Attempt first;
        synchronized (this) {
            first = attempt;
        }
        if (first instanceof Calling call) {
            new SocketSpinner(router.spinNanos()).spin(() -> !isCalling());
            waiters.await(done, call.request().deadline().remaining(), interruptible);
        }
        waiters.await(done, Deadline.NEVER, interruptible);
    }

    /**
     * Returns the link, or null if the connection is to use TCP.
     *
     * @throws ConnectException if it may not
     */
    public synchronized @Nullable SocketLink finish() throws ConnectException {
        SocketLink link = switch (attempt) {
            case Answered(Request request, FabricStream wire, SocketGreeting peer) -> open(request, wire, peer, REUSED);
            case Connecting done -> open(done);
            case null, default -> null;
        };
        if (link != null) {
            attempt = null;
            return link;
        }
        cancel();
        if (required) {
            throw new ConnectException(
                    "Weft is required, and cannot carry the connection to " + Route.text(remote) + ": " + reason);
        }
        return null;
    }

    /** Why the connection is not on Weft. */
    public synchronized String reason() {
        return reason;
    }

    /** Gives up, unless {@link #finish} has returned a link. */
    public synchronized void cancel() {
        switch (attempt) {
            case Calling call -> hangUp(call.line());
            case Answered answered -> answered.wire().abort();
            case Connecting pending -> pending.wire().abort();
            case null -> {}
        }
        attempt = null;
        waiters.wake();
    }

    private @Nullable SocketLink open(Connecting done) {
        Request request = done.request();
        Endpoint endpoint = done.wire().endpoint();
        SocketGreeting peer = SocketGreeting.parse(endpoint.peerPrivateData());
        // A greeting means that the server has the connection, so whatever has happened since is the program's to see.
        if (peer == null || endpoint.localAddress() == null) {
            FabricException failure = endpoint.failure();
            reason = failure == null ? "what listens there on Weft is not a socket" : explain(failure);
            if (request.device().equals(Rules.VERBS)) {
                router.remember(remote, reason);
            }
            return null;
        }
        FabricStream wire = request.greeting().wantsLine()
                ? router.links().lines().adopt(done.fabric(), done.wire(), new PooledStream.Caller(remote))
                : done.wire();
        return open(request, wire, peer, reason);
    }

    private SocketLink open(Request request, FabricStream wire, SocketGreeting peer, String why) {
        Address own = Objects.requireNonNull(wire.endpoint().localAddress());
        InetAddress host = request.device().equals(Rules.SHM)
                ? Router.sourceFor(remote.getAddress())
                : InetAddress.ofLiteral(own.host());
        int port = SocketGreeting.callerPort(request.greeting(), peer, own.port());
        Route route = new Route(true, new InetSocketAddress(host, port), remote, request.device(), why);
        return router.links().open(wire, route, request.greeting(), peer);
    }

    private static String explain(FabricException failure) {
        return switch (failure.reason()) {
            case NO_LISTENER -> NO_LISTENER;
            case REJECTED -> "the peer declined";
            default -> String.valueOf(failure.getMessage());
        };
    }
}
