package weft.sockets.route;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import weft.fabric.Address;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.linux.SocketDiag;
import weft.sockets.link.Bypass;
import weft.sockets.link.Deadline;
import weft.sockets.link.Route;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketGreeting.Purpose;

/** The client's side of making bypasses. Its calls block, and their errors say why a connection stays on TCP. */
final class BypassConnector {
    static final String NO_LISTENER = "the peer does not listen on Weft";

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long SIGNPOST_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long FAILURES_LAST_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int MOST_FAILURES = 4096;

    private final Fabrics fabrics;
    private final boolean required;
    private final long timeoutNanos;
    private final Map<InetSocketAddress, Failure> failures = new ConcurrentHashMap<>();

    private record Failure(String reason, Deadline forgotten) {}

    BypassConnector(Fabrics fabrics, boolean required, long timeoutNanos) {
        this.fabrics = fabrics;
        this.required = required;
        this.timeoutNanos = timeoutNanos;
    }

    /** Throws unless a request to a server is worth making. It loads no fabric. */
    void probe(String device, InetSocketAddress server, Deadline deadline) throws IOException {
        fabrics.checkRoom();
        Failure failure = failures.get(server);
        if (failure != null && !failure.forgotten().hasPassed()) {
            throw new IOException(failure.reason());
        }
        // A listener puts up its signpost in the background, just after it has opened its port.
        Deadline patience = Deadline.after(required ? Math.min(SIGNPOST_NANOS, deadline.remaining()) : 0);
        while (device.equals(Rules.SHM) && !Signpost.call(server)) {
            if (patience.hasPassed()
                    || SocketDiag.find(server, new InetSocketAddress(server.getAddress(), 0)) == null) {
                throw new IOException(NO_LISTENER);
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
    }

    /** Makes one direction's bypass for a connection that is in use. */
    Bypass connectLate(String device, Route route, boolean toServer) throws IOException {
        if (device.equals(Rules.SHM)) {
            fabrics.checkRoom();
            checkSource(
                    route.local().getAddress(), Router.sourceFor(route.remote().getAddress()));
            fabrics.checkPeer(route);
        }
        probe(device, route.remote(), Deadline.after(0));
        Bypass bypass = connect(
                device,
                route.remote(),
                route.local().getPort(),
                toServer,
                Purpose.LATE,
                Deadline.after(Deadline.NEVER));
        try {
            checkSource(route, bypass);
            return bypass;
        } catch (IOException e) {
            bypass.close();
            throw e;
        }
    }

    /** Makes one direction's bypass for the connection from a port of this host to a server. */
    Bypass connect(
            String device, InetSocketAddress server, int clientPort, boolean toServer, Purpose purpose, Deadline limit)
            throws IOException {
        var greeting = new SocketGreeting(
                toServer, purpose, clientPort, server.getPort(), SocketGreeting.fold(server.getAddress()));
        fabrics.on(device); // The time that this process takes to load it is not the peer's.
        Deadline deadline = Deadline.after(Math.min(timeoutNanos, limit.remaining()));
        while (true) {
            try {
                return request(device, server, greeting, deadline);
            } catch (FabricException e) {
                // A listener that has been called is still loading its fabric.
                boolean loading = e.reason() == Reason.NO_LISTENER && device.equals(Rules.SHM) && Signpost.call(server);
                if (!loading || deadline.hasPassed()) {
                    throw explain(
                            server, e, !device.equals(Rules.SHM) || (purpose == Purpose.EARLY && deadline.hasPassed()));
                }
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    /** Throws unless a connection has reached the server that holds its early bypasses, with its addresses unchanged. */
    void inquire(String device, Route route, Deadline limit) throws IOException {
        InetSocketAddress server = route.remote();
        var greeting = new SocketGreeting(
                true,
                Purpose.INQUIRY,
                route.local().getPort(),
                server.getPort(),
                SocketGreeting.fold(server.getAddress()));
        try {
            request(device, server, greeting, Deadline.after(Math.min(timeoutNanos, limit.remaining())))
                    .close();
        } catch (FabricException e) {
            if (e.reason() != Reason.REJECTED) {
                throw e;
            }
            throw new IOException(
                    "the peer has no such socket; its backlog may be full, or a firewall rule or NAT may redirect the connection",
                    e);
        }
    }

    /** Throws unless the server knows a bypass by the same client address that the TCP connection has. */
    static void checkSource(Route route, Bypass bypass) throws IOException {
        Address own = bypass.endpoint().localAddress();
        InetAddress source = bypass.device().equals(Rules.SHM) || own == null
                ? Router.sourceFor(route.remote().getAddress())
                : InetAddress.ofLiteral(own.host());
        checkSource(route.local().getAddress(), source);
    }

    static void checkSource(InetAddress bound, InetAddress expected) throws IOException {
        if (!bound.isAnyLocalAddress() && !bound.equals(expected)) {
            throw new IOException("the socket is bound to an address of its own");
        }
    }

    private Bypass request(String device, InetSocketAddress server, SocketGreeting greeting, Deadline deadline)
            throws FabricException {
        EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM)
                .withTimeout(Duration.ofNanos(Math.max(RETRY_NANOS, deadline.remaining())))
                .withPrivateData(greeting.toBytes());
        Bypass bypass = fabrics.bypass(
                device,
                greeting.purpose() == Purpose.EARLY,
                queue -> fabrics.on(device).connections().connect(Fabrics.addressOf(device, server), queue, options));
        try {
            bypass.endpoint().awaitConnected();
            if (!greeting.equals(SocketGreeting.parse(bypass.endpoint().peerPrivateData()))) {
                throw new FabricException(Reason.PROTOCOL, "the peer on Weft is not a socket of this version");
            }
            return bypass;
        } catch (FabricException e) {
            bypass.close();
            throw e;
        }
    }

    /** A slow failure is remembered, to spare the next connections to that server the same wait. */
    private IOException explain(InetSocketAddress server, FabricException failure, boolean slow) {
        if (failure.reason() == Reason.REJECTED) {
            return new IOException("the peer keeps it on TCP", failure);
        }
        String reason = failure.reason() == Reason.NO_LISTENER ? NO_LISTENER : String.valueOf(failure.getMessage());
        if (!required && failure.reason() != Reason.INTERRUPTED && slow) {
            if (failures.size() >= MOST_FAILURES) {
                failures.clear();
            }
            failures.put(server, new Failure(reason + " (a moment ago)", Deadline.after(FAILURES_LAST_NANOS)));
        }
        return new IOException(reason, failure);
    }
}
