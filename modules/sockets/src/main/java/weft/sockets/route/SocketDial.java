package weft.sockets.route;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Bypass;
import weft.sockets.link.Deadline;
import weft.sockets.link.Route;
import weft.sockets.link.SocketConnection;
import weft.sockets.link.SocketGreeting.Purpose;

/**
 * Weft's part in one connect. Usually it has none. For a connection that must be on Weft from its first byte, it makes
 * both bypasses before the kernel connects, so that the server has them by the time it accepts. Thread-safe.
 */
public final class SocketDial {
    private final Router router;
    private final Socket kernel;
    private @Nullable Bypass up;
    private @Nullable Bypass down;
    private @Nullable String obstacle;
    private boolean cancelled;
    private volatile Deadline limit = Deadline.after(Deadline.NEVER);

    /** Stands by for the connect of one of the JDK's sockets. */
    public SocketDial(Router router, Socket kernel) {
        this.router = router;
        this.kernel = kernel;
    }

    /**
     * Call this before the kernel's connect. It may bind the socket.
     *
     * @throws ConnectException if Weft is required and cannot be had
     */
    public void prepare(InetSocketAddress server, long timeoutNanos) throws ConnectException {
        String device = router.startsOnWeft()
                ? router.rules().choose(server.getAddress(), server.getPort()).device()
                : null;
        if (device == null) {
            return;
        }
        limit = Deadline.after(timeoutNanos);
        boolean interrupted = Thread.interrupted(); // What an interrupt means is for the kernel's connect to say.
        try {
            // Half of the program's time is kept for TCP.
            offer(device, server, Deadline.after(timeoutNanos / 2));
        } catch (IOException | IllegalCallerException | LinkageError e) {
            cancel();
            fail(server, e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void offer(String device, InetSocketAddress server, Deadline deadline) throws IOException {
        if (device.equals(Rules.SHM)) {
            BypassConnector.checkSource(kernel.getLocalAddress(), Router.sourceFor(server.getAddress()));
        }
        BypassConnector connector = router.connector();
        connector.probe(device, server, deadline);
        if (!kernel.isBound()) {
            kernel.bind(null);
        }
        keep(connector.connect(device, server, kernel.getLocalPort(), true, Purpose.EARLY, deadline), true);
        Bypass input = connector.connect(device, server, kernel.getLocalPort(), false, Purpose.EARLY, deadline);
        keep(input, false);
        input.agree(); // Last, so that the server never writes to a bypass that this end has given up.
    }

    private synchronized void keep(Bypass bypass, boolean toServer) {
        if (cancelled) {
            bypass.close();
        } else if (toServer) {
            up = bypass;
        } else {
            down = bypass;
        }
    }

    /**
     * Call this once the kernel has connected.
     *
     * @throws ConnectException if Weft is required and cannot be had
     */
    public SocketConnection finish() throws ConnectException {
        Route route = Route.of(true, kernel);
        // The check may wait for the server, so it does not hold the monitor that a close needs.
        return finish(route, check(route));
    }

    /** Returns why the server cannot match this connection with its bypasses, or null. */
    private @Nullable IOException check(Route route) {
        Bypass output;
        synchronized (this) {
            output = up;
        }
        if (output == null) {
            return null;
        }
        boolean interrupted = Thread.interrupted();
        try {
            BypassConnector.checkSource(route, output);
            if (output.device().equals(Rules.SHM)) {
                router.fabrics().checkPeer(route);
            } else {
                router.connector().inquire(output.device(), route, limit);
            }
            return null;
        } catch (IOException e) {
            return e;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized SocketConnection finish(Route route, @Nullable IOException mismatch) throws ConnectException {
        Bypass output = up;
        Bypass input = down;
        // The server answers by ending the other bypass, after whatever it may have written there.
        if (output != null && mismatch != null && !hasArrived(input)) {
            output.close();
            output = null;
            fail(route.remote(), mismatch);
        }
        up = null;
        down = null;
        return router.open(kernel, route, obstacle, input, output);
    }

    /** Whether the server has written or closed, which shows that it has accepted this connection. */
    private static boolean hasArrived(@Nullable Bypass input) {
        return input != null && input.isReadable();
    }

    /** Gives up what a connect that will not finish has made. */
    public synchronized void cancel() {
        cancelled = true;
        if (up != null) {
            up.close();
        }
        if (down != null) {
            down.close();
        }
        up = null;
        down = null;
    }

    private synchronized void fail(InetSocketAddress server, Throwable cause) throws ConnectException {
        obstacle = cause instanceof IOException ? cause.getMessage() : cause.toString();
        if (router.isRequired()) {
            cancel();
            var refusal = new ConnectException(
                    "Weft is required, and cannot connect to " + Route.text(server) + ": " + obstacle);
            refusal.initCause(cause);
            // Some libraries retry and drop this exception, so the journal gets its text too.
            router.journal().note(String.valueOf(refusal.getMessage()));
            throw refusal;
        }
    }
}
