package weft.sockets.route;

import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.sockets.link.Deadline;
import weft.sockets.link.Greeting;
import weft.sockets.link.Link;
import weft.sockets.link.Route;
import weft.sockets.link.Waiters;

/** One attempt to connect over Weft. It ends with a link, or with the reason for using TCP. Thread-safe. */
public final class Dial {
    static final String NO_LISTENER = "the peer does not listen on Weft";

    private final Router router;
    private final InetSocketAddress remote;
    private final boolean required;
    private final Waiters waiters = new Waiters();
    private final Runnable wake = waiters::wake;
    private volatile @Nullable Attempt attempt;
    private String reason;

    private record Attempt(String device, Endpoint endpoint, CompletionQueue queue, Greeting greeting) {}

    Dial(Router router, InetSocketAddress remote, String reason, boolean required) {
        this.router = router;
        this.remote = remote;
        this.reason = reason;
        this.required = required;
    }

    void start(String device, Greeting greeting, long timeoutNanos) {
        CompletionQueue queue = null;
        try {
            Fabric fabric = router.fabrics().on(device);
            queue = fabric.createQueue(1);
            EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM)
                    .withTimeout(Duration.ofNanos(Math.max(1, timeoutNanos)))
                    .withPrivateData(greeting.toBytes());
            Endpoint endpoint =
                    fabric.connections().connect(Address.of(Router.PROVIDER, device, remote), queue, options);
            attempt = new Attempt(device, endpoint, queue, greeting);
        } catch (FabricException | IllegalArgumentException | IllegalStateException e) {
            if (queue != null) {
                queue.close();
            }
            fail(e instanceof FabricException known ? explain(known) : e.toString());
        }
    }

    synchronized void fail(String why) {
        reason = why;
    }

    /** Whether {@link #finish} may be called. */
    public boolean isDone() {
        Attempt current = attempt;
        return current == null || current.endpoint().state() != EndpointState.CONNECTING;
    }

    /** Arranges for an action to run, inside the fabric, when the attempt ends. Returns false if it has ended. */
    public boolean notifyWhenDone(Runnable action) {
        Attempt current = attempt;
        return current != null && current.endpoint().stream().notifyWhen(ByteStream.WRITABLE, action);
    }

    /** Waits for the attempt to end, which its time-out bounds, or to be cancelled. */
    public void await(boolean interruptible) throws InterruptedIOException {
        waiters.await(() -> !notifyWhenDone(wake), Deadline.NEVER, interruptible);
    }

    /**
     * Returns the link, or null if the connection is to use TCP.
     *
     * @throws ConnectException if it may not
     */
    public synchronized @Nullable Link finish() throws ConnectException {
        Attempt done = attempt;
        Link link = done == null ? null : open(done);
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
        Attempt current = attempt;
        attempt = null;
        if (current != null) {
            current.endpoint().abort();
            current.queue().close();
        }
        waiters.wake();
    }

    private @Nullable Link open(Attempt done) {
        Endpoint endpoint = done.endpoint();
        Greeting peer = Greeting.parse(endpoint.peerPrivateData());
        Address own = endpoint.localAddress();
        // A greeting means that the server has the connection, so whatever has happened since is the program's to see.
        if (peer == null || own == null) {
            FabricException failure = endpoint.failure();
            reason = failure == null ? "what listens there on Weft is not a socket" : explain(failure);
            if (done.device().equals(Rules.VERBS)) {
                router.remember(remote, reason);
            }
            return null;
        }
        InetAddress host = done.device().equals(Rules.SHM)
                ? Router.sourceFor(remote.getAddress())
                : InetAddress.ofLiteral(own.host());
        int port = Greeting.callerPort(done.greeting(), peer, own.port());
        Route route = new Route(true, new InetSocketAddress(host, port), remote, done.device(), reason);
        return router.links().open(endpoint, done.queue(), route, done.greeting(), peer);
    }

    private static String explain(FabricException failure) {
        return switch (failure.reason()) {
            case NO_LISTENER -> NO_LISTENER;
            case REJECTED -> "the peer declined";
            default -> String.valueOf(failure.getMessage());
        };
    }
}
