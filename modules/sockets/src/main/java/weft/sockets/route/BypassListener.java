package weft.sockets.route;

import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.ConnectionRequest;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;
import weft.sockets.link.Bypass;
import weft.sockets.link.Deadline;
import weft.sockets.link.Direction;
import weft.sockets.link.Route;
import weft.sockets.link.SocketConnection;
import weft.sockets.link.SocketGreeting;
import weft.sockets.link.SocketGreeting.Purpose;

/**
 * Answers requests for bypasses to the connections of one listening socket. It lasts until that socket and all that it
 * accepted are closed. Thread-safe.
 */
public final class BypassListener {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Router router;
    private final InetSocketAddress address;
    private final List<String> devices;
    private final Map<Key, SocketConnection> accepted = new HashMap<>();

    /** The bypasses of connections that the program has yet to accept. */
    private final Map<Key, Offer> offers = new HashMap<>();

    private final Map<String, Listener> listeners = new HashMap<>();
    private @Nullable Signpost signpost;
    private String whyKernel = "the client has not moved it to Weft";
    private @Nullable Deadline retry;
    private boolean takesOffers = true;
    private boolean droppedOffers;
    private boolean closed;
    private boolean stopped;

    /** Names a connection. It is no record, whose generated methods would delay a process's first accept. */
    private static final class Key {
        private final InetAddress clientHost;
        private final long rest;

        Key(InetAddress clientHost, int clientPort, int serverHost) {
            this.clientHost = clientHost;
            this.rest = (long) serverHost << Integer.SIZE | clientPort;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && rest == key.rest && clientHost.equals(key.clientHost);
        }

        @Override
        public int hashCode() {
            return 31 * clientHost.hashCode() + Long.hashCode(rest);
        }
    }

    private static final class Offer {
        final Bypass input;

        @Nullable
        Bypass output;

        Offer(Bypass input) {
            this.input = input;
        }

        void close() {
            input.close();
            if (output != null) {
                output.close();
            }
        }
    }

    private BypassListener(Router router, InetSocketAddress address, List<String> devices) {
        this.router = router;
        this.address = address;
        this.devices = devices;
    }

    /**
     * Serves a socket that has begun to listen, wherever the rules allow, which may be nowhere.
     *
     * @param sharesPort whether it has {@code SO_REUSEPORT}
     * @throws BindException if Weft is required and cannot listen
     */
    public static BypassListener open(Router router, InetSocketAddress address, boolean sharesPort)
            throws BindException {
        List<String> devices = router.rules().devicesFor(address.getPort());
        BypassListener listener = new BypassListener(router, address, sharesPort ? List.of() : devices);
        String obstacle = null;
        if (devices.isEmpty()) {
            listener.whyKernel = "the rules leave out its port";
        } else if (sharesPort) {
            obstacle = "SO_REUSEPORT leaves it to the kernel to share out connections";
            listener.whyKernel = obstacle;
        } else {
            router.replaceListener(address, listener);
            if (router.startsOnWeft()) {
                obstacle = listener.start();
            } else {
                listener.startLater();
            }
        }
        if (obstacle != null && router.isRequired() && listener.isHopeless()) {
            listener.close();
            throw new BindException("Weft is required, and cannot listen on " + Route.text(address) + ": " + obstacle);
        }
        if (router.journal().isVerbose()) {
            List<String> ways = new ArrayList<>(obstacle == null ? listener.devices : listener.listening());
            ways.add(Route.KERNEL);
            router.journal()
                    .note("listening at " + Route.text(address) + " on " + String.join(" and ", ways)
                            + (obstacle == null ? "" : ": " + obstacle));
        }
        return listener;
    }

    /** Takes over a connection that the kernel's listener has accepted. */
    public SocketConnection adopt(Socket kernel) throws IOException {
        Route route = Route.of(false, kernel);
        var key = new Key(
                route.remote().getAddress(),
                route.remote().getPort(),
                SocketGreeting.fold(route.local().getAddress()));
        Offer offer;
        String why;
        synchronized (this) {
            if (droppedOffers) {
                // Its first bytes may have been among those dropped, so it goes the way of the backlog.
                try (kernel) {
                    kernel.setSoLinger(true, 0);
                }
                throw new SocketException("Socket closed");
            }
            offer = offers.remove(key);
            why = whyKernel;
            if (retry != null && retry.hasPassed()) {
                retry = null;
                startLater();
            }
        }
        if (offer != null) {
            try {
                confirm(offer, route);
            } catch (IOException e) {
                offer.close();
                offer = null;
                why = e.getMessage();
            }
        }
        SocketConnection connection = router.open(
                kernel, route, why, offer == null ? null : offer.input, offer == null ? null : offer.output);
        synchronized (this) {
            accepted.put(key, connection);
        }
        connection.onClose(new Forget(key, connection));
        return connection;
    }

    /** A class and not a lambda, for the same reason as {@link Key}. */
    private final class Forget implements Runnable {
        private final Key key;
        private final SocketConnection connection;

        Forget(Key key, SocketConnection connection) {
            this.key = key;
            this.connection = connection;
        }

        @Override
        public void run() {
            synchronized (BypassListener.this) {
                accepted.remove(key, connection);
            }
            stopIfUnused();
        }
    }

    private void confirm(Offer offer, Route route) throws IOException {
        if (offer.output == null) {
            throw new IOException("the client gave up moving it to Weft");
        }
        if (offer.input.device().equals(Rules.SHM)) {
            router.fabrics().checkOwner(route);
        }
        boolean interrupted = Thread.interrupted();
        try {
            offer.input.endpoint().awaitConnected();
            offer.output.endpoint().awaitConnected();
        } catch (FabricException leftToItsDirection) {
            // The client may have written to the input already, so dropping the pair could skip those bytes unnoticed.
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Refuses bypasses for connections that are yet to be accepted, because the program may accept them itself. */
    public synchronized void exposeDescriptor() {
        takesOffers = false;
    }

    /** Call this once the kernel's listener is closed, which has reset the connections that it had not handed over. */
    public void close() {
        List<Offer> dropped;
        synchronized (this) {
            closed = true;
            takesOffers = false;
            droppedOffers |= !offers.isEmpty();
            dropped = List.copyOf(offers.values());
            offers.clear();
        }
        for (Offer offer : dropped) {
            offer.close();
        }
        stopIfUnused();
    }

    /** Frees the names, if the socket that had this port is closed. Its connections then stay where they are. */
    void yieldPort() {
        synchronized (this) {
            if (!closed) {
                return;
            }
            accepted.clear();
        }
        stopIfUnused();
    }

    private void stopIfUnused() {
        List<Listener> open;
        synchronized (this) {
            if (!closed || stopped || !accepted.isEmpty()) {
                return;
            }
            stopped = true;
            takeDownSignpost();
            open = List.copyOf(listeners.values());
        }
        for (Listener listener : open) {
            listener.close();
        }
        router.forgetListener(address, this);
    }

    private void startLater() {
        router.listenLater(this::start);
    }

    /** Listens on each device, except that a signpost stands in for shared memory until it is called. */
    private @Nullable String start() {
        String obstacle = null;
        for (String device : devices) {
            boolean deferred = device.equals(Rules.SHM) && !router.startsOnWeft();
            String failure = attempt(device, deferred);
            obstacle = failure == null ? obstacle : failure;
        }
        router.publish();
        return obstacle;
    }

    /** Returns why it failed, or null. */
    private @Nullable String attempt(String device, boolean deferred) {
        try {
            router.fabrics().checkRoom();
            if (!deferred) {
                listen(device);
            }
            if (device.equals(Rules.SHM)) {
                advertise(deferred ? () -> router.listenLater(() -> attempt(device, false)) : null);
            }
            return null;
        } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
            synchronized (this) {
                if (device.equals(Rules.SHM)) {
                    takeDownSignpost();
                }
                whyKernel = String.valueOf(e.getMessage());
                // An earlier server's connections may hold the names for a while, and a shortage may pass.
                boolean lasting = e instanceof FabricException known
                        && known.reason() != Reason.ADDRESS_IN_USE
                        && known.reason() != Reason.NO_RESOURCES;
                retry = lasting ? retry : Deadline.after(RETRY_NANOS);
                return whyKernel;
            }
        }
    }

    private synchronized void advertise(@Nullable Runnable onCall) throws IOException {
        if (signpost == null && !stopped) {
            signpost = Signpost.putUp(address, onCall);
            if (signpost == null) {
                throw new IOException("another process has this port's name on Weft");
            }
        }
    }

    private void takeDownSignpost() {
        if (signpost != null) {
            signpost.takeDown();
            signpost = null;
        }
    }

    private synchronized List<String> listening() {
        return devices.stream().filter(listeners::containsKey).toList();
    }

    private synchronized boolean isHopeless() {
        return listeners.isEmpty() && retry == null;
    }

    private void listen(String device) throws FabricException {
        if (listening().contains(device)) {
            return;
        }
        Listener listener = router.fabrics()
                .on(device)
                .connections()
                .listen(Fabrics.addressOf(device, address), EndpointOptions.of(EndpointKind.STREAM));
        boolean wanted;
        synchronized (this) {
            wanted = !stopped && listeners.putIfAbsent(device, listener) == null;
        }
        if (wanted) {
            listener.onRequest(() -> admit(device, listener));
            admit(device, listener);
        } else {
            listener.close();
        }
    }

    private void admit(String device, Listener listener) {
        for (ConnectionRequest request; (request = listener.poll()) != null; ) {
            try {
                answer(device, request);
            } catch (IOException e) {
                router.journal().note("refused to move a connection of " + Route.text(address) + ": " + e.getMessage());
            } finally {
                request.reject(new byte[0]);
            }
        }
    }

    private synchronized void answer(String device, ConnectionRequest request) throws IOException {
        SocketGreeting greeting = SocketGreeting.parse(request.privateData());
        if (greeting == null || greeting.serverPort() != address.getPort()) {
            throw new IOException("the peer is not a socket of this version");
        }
        InetAddress client = InetAddress.ofLiteral(request.remoteAddress().host());
        client = device.equals(Rules.SHM) ? Router.sourceFor(client) : client;
        Rules.Choice choice = router.rules().choose(client, address.getPort());
        if (!device.equals(choice.device())) {
            throw new IOException(choice.device() == null ? choice.reason() : "the rules choose another device");
        }
        router.fabrics().checkRoom();
        var key = new Key(client, greeting.clientPort(), greeting.serverHost());
        Fabrics.Opener acceptance = queue -> request.accept(queue, greeting.toBytes());
        if (greeting.purpose() == Purpose.INQUIRY) {
            Offer pending = offers.get(key);
            if (pending != null) { // Otherwise the program has accepted the connection, or its bypasses have ended.
                Fabrics.checkArrived(
                        pending.input, address.getPort(), new InetSocketAddress(client, greeting.clientPort()));
            }
            Bypass answer = router.fabrics().bypass(device, false, acceptance);
            onceReadable(answer, answer::close);
            return;
        }
        if (greeting.purpose() == Purpose.LATE) {
            SocketConnection connection = accepted.get(key);
            Direction direction = connection == null ? null : greeting.toServer() ? connection.in() : connection.out();
            if (connection != null && direction != null && direction.mayMove()) {
                Fabrics.checkCurrent(connection.route());
                if (device.equals(Rules.SHM)) {
                    router.fabrics().checkPeer(connection.route());
                }
                direction.attach(router.fabrics().bypass(device, false, acceptance));
            }
            return;
        }
        // A device's wildcard spans both families, where the TCP port for IPv6 may be somebody else's.
        boolean ours = client instanceof Inet4Address || address.getAddress() instanceof Inet6Address;
        Offer offer = offers.get(key);
        if (!ours || !takesOffers) {
            throw new IOException("no socket accepts it");
        } else if (greeting.toServer() && offer == null) {
            offer = new Offer(router.fabrics().bypass(device, true, acceptance));
            offers.put(key, offer);
            watch(key, offer);
        } else if (!greeting.toServer() && offer != null && offer.output == null) {
            offer.output = router.fabrics().bypass(device, true, acceptance);
        }
    }

    /** An offer whose input ends with no byte in it has nothing to lose, and its connect may never come. */
    private void watch(Key key, Offer offer) {
        onceReadable(offer.input, () -> {
            synchronized (this) {
                if (offer.input.endpoint().stream().available() == 0 && offers.remove(key, offer)) {
                    offer.close();
                }
            }
        });
    }

    /** Runs a task in the background once bytes, the end or a failure have arrived. */
    private void onceReadable(Bypass bypass, Runnable task) {
        if (!bypass.endpoint().stream().notifyWhen(ByteStream.READABLE, () -> router.schedule(task, 0))) {
            router.schedule(task, 0);
        }
    }
}
