package weft.sockets.route;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.sockets.link.FabricStream;
import weft.sockets.link.PooledStream;
import weft.sockets.link.Route;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketLink;
import weft.sockets.link.Waiters;

/**
 * The Weft side of a listening socket. It accepts at once, as the kernel does, and queues the connections until the
 * program asks for them. Beyond the backlog, requests wait unanswered. Thread-safe.
 */
public final class Doorway {
    private static final int DEFAULT_BACKLOG = 50;

    private final Router router;
    private final InetSocketAddress address;
    private final int backlog;
    private final int receiveBuffer;
    private final List<Door> doors = new CopyOnWriteArrayList<>();
    private final ArrayDeque<SocketLink> accepted = new ArrayDeque<>();
    private final Waiters waiters = new Waiters();
    private volatile int queued;
    private volatile String whyKernel = "the peer came over TCP";
    private volatile @Nullable Signpost signpost;
    private volatile boolean closed;

    private record Door(String device, Fabric fabric, Listener listener) {}

    private record Caller(Door door, InetSocketAddress to, InetSocketAddress from) {}

    private Doorway(Router router, InetSocketAddress address, int backlog, int receiveBuffer) {
        this.router = router;
        this.address = address;
        this.backlog = backlog < 1 ? DEFAULT_BACKLOG : backlog;
        this.receiveBuffer = receiveBuffer;
    }

    /** Does the slow part of {@link #open} beforehand, so that few clients find the TCP port open and this one not. */
    public static void prepare(Router router, @Nullable SocketAddress wanted) {
        int port = wanted instanceof InetSocketAddress address ? address.getPort() : 0;
        for (String device : router.rules().devicesFor(port)) {
            try {
                router.fabrics().on(device);
            } catch (FabricException e) {
                // Opening reports it.
            }
        }
    }

    /**
     * Listens wherever the rules allow, which may be nowhere.
     *
     * @param address where the caller listens on TCP; it must go on doing so until it has closed the doorway
     * @throws BindException if Weft is required and cannot listen
     */
    public static Doorway open(Router router, InetSocketAddress address, int backlog, Options options)
            throws BindException {
        Doorway doorway = new Doorway(router, address, backlog, options.receiveBuffer());
        List<String> devices = router.rules().devicesFor(address.getPort());
        StringJoiner obstacles = new StringJoiner("; ");
        if (options.sharesPort()) {
            obstacles.add("SO_REUSEPORT leaves it to the kernel to share out connections");
        } else {
            devices.forEach(device -> doorway.listen(device, obstacles));
        }
        String where = Route.text(address);
        if (doorway.doors.isEmpty()) {
            if (!devices.isEmpty() && router.isRequired()) {
                throw new BindException("Weft is required, and cannot listen on " + where + ": " + obstacles);
            }
            doorway.whyKernel =
                    obstacles.setEmptyValue("the rules leave out its port").toString();
        }
        String ways =
                doorway.doors.stream().map(door -> door.device() + " and ").collect(Collectors.joining());
        router.journal()
                .note("listening at " + where + " on " + ways + Route.KERNEL
                        + (obstacles.length() == 0 ? "" : ": " + obstacles));
        return doorway;
    }

    private void listen(String device, StringJoiner obstacles) {
        try {
            Fabric fabric = router.fabrics().on(device);
            EndpointOptions options = EndpointOptions.of(EndpointKind.STREAM);
            Listener listener = fabric.connections().listen(Address.of(Router.PROVIDER, device, address), options);
            doors.add(new Door(device, fabric, listener));
            listener.onRequest(this::admit);
            if (device.equals(Rules.SHM)) {
                signpost = Signpost.putUp(address);
            }
        } catch (IOException | IllegalArgumentException e) {
            obstacles.add(e.getMessage());
        }
    }

    /** Whether connections can arrive here at all. */
    public boolean isListening() {
        return !doors.isEmpty();
    }

    /** Whether {@link #close} has been called. */
    public boolean isClosed() {
        return closed;
    }

    /** Why a connection that the kernel accepted is not on Weft. */
    public String whyKernel() {
        return whyKernel;
    }

    /** Whether {@link #poll} is likely to return a connection. */
    public boolean hasConnection() {
        return queued > 0;
    }

    /** Woken when a connection arrives, and on closing. */
    public Waiters waiters() {
        return waiters;
    }

    /** Returns the next connection, or null. */
    public @Nullable SocketLink poll() {
        while (hasConnection()) {
            SocketLink link;
            boolean wasFull;
            synchronized (this) {
                wasFull = accepted.size() > backlog;
                link = accepted.poll();
                queued = accepted.size();
            }
            if (wasFull) {
                admit();
            }
            if (link == null || !link.neverConnected()) {
                return link;
            }
            link.abort();
        }
        return null;
    }

    /** Stops listening, and resets the connections that the program has not taken. */
    public void close() {
        synchronized (this) {
            closed = true;
            accepted.forEach(SocketLink::abort);
            accepted.clear();
            queued = 0;
        }
        Signpost sign = signpost;
        if (sign != null) {
            sign.takeDown();
        }
        doors.forEach(door -> door.listener().close());
        waiters.wake();
    }

    private void admit() {
        synchronized (this) {
            for (Door door : doors) {
                ConnectionRequest request;
                while (!closed
                        && accepted.size() <= backlog
                        && (request = door.listener().poll()) != null) {
                    queued++; // Before the peer can learn that it is connected.
                    try {
                        answer(door, request);
                    } finally {
                        queued = accepted.size();
                    }
                }
            }
        }
        if (hasConnection()) {
            waiters.wake();
        }
    }

    private void answer(Door door, ConnectionRequest request) {
        Address from = request.remoteAddress();
        InetAddress peerHost = InetAddress.ofLiteral(from.host());
        if (door.device().equals(Rules.SHM)) {
            peerHost = Router.sourceFor(peerHost);
        }
        Rules.Choice choice = router.rules().choose(peerHost, address.getPort());
        // A device's wildcard spans both families, where the TCP port for IPv6 may be somebody else's.
        boolean ours = peerHost instanceof Inet4Address || address.getAddress() instanceof Inet6Address;
        boolean welcome =
                ours && door.device().equals(choice.device()) && !router.links().isFull();
        CompletionQueue queue = welcome ? createQueue(door) : null;
        if (queue == null) {
            request.reject(new byte[0]);
            return;
        }
        SocketGreeting peer =
                Objects.requireNonNullElse(SocketGreeting.parse(request.privateData()), SocketGreeting.NONE);
        SocketGreeting mine = greet(door, peer);
        Endpoint endpoint = request.accept(queue, mine.toBytes());
        Address own = endpoint.localAddress();
        var local = own == null ? address : new InetSocketAddress(InetAddress.ofLiteral(own.host()), address.getPort());
        var caller = new Caller(door, local, new InetSocketAddress(peerHost, from.port()));
        FabricStream wire = new FabricStream(endpoint, queue);
        if (peer.wantsLine() && door.device().equals(Rules.SHM)) {
            var side = new PooledStream.Callee((line, call) -> answerAgain(caller, line, call));
            wire = router.links().lines().adopt(door.fabric(), wire, side);
        }
        enqueue(caller, wire, mine, peer, choice.reason());
    }

    /** A caller that is turned away goes on to make a new connection, and so learns why. */
    private void answerAgain(Caller caller, PooledStream line, SocketGreeting peer) {
        synchronized (this) {
            if (closed || accepted.size() > backlog || router.links().isFull()) {
                line.abort();
                return;
            }
            SocketGreeting mine = greet(caller.door(), peer);
            queued++; // As in admit.
            if (line.greet(mine)) {
                enqueue(caller, line.let(), mine, peer, SocketDial.REUSED);
            } else {
                line.abort();
                router.links().releaseCallerPort(mine.port());
            }
            queued = accepted.size();
        }
        waiters.wake();
    }

    private SocketGreeting greet(Door door, SocketGreeting peer) {
        int port = peer.port() == 0 && !peer.equals(SocketGreeting.NONE)
                ? router.links().takeCallerPort()
                : 0;
        return router.links().greet(door.device(), port, receiveBuffer, false);
    }

    private void enqueue(Caller caller, FabricStream wire, SocketGreeting mine, SocketGreeting peer, String reason) {
        int port = SocketGreeting.callerPort(peer, mine, caller.from().getPort());
        var remote = new InetSocketAddress(caller.from().getAddress(), port);
        Route route = new Route(false, caller.to(), remote, caller.door().device(), reason);
        accepted.add(router.links().open(wire, route, mine, peer));
    }

    private static @Nullable CompletionQueue createQueue(Door door) {
        try {
            return door.fabric().createQueue(1);
        } catch (FabricException leftToTcp) {
            return null;
        }
    }
}
