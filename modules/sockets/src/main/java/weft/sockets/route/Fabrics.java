package weft.sockets.route;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionInfo;
import weft.fabric.Endpoint;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricBuilder;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.linux.Linux;
import weft.linux.SocketDiag;
import weft.sockets.link.Bypass;
import weft.sockets.link.Deadline;
import weft.sockets.link.Journal;
import weft.sockets.link.Route;

/** One rsocket fabric for each device, opened at its first use, and whom they trust. Thread-safe. */
final class Fabrics {
    private static final String PROVIDER = "rsocket";
    private static final long CLOSING_CHECK_NANOS = 5_000_000;
    private static final int FIRST_PORT = 1024;
    private static final int PORTS = 65_536 - FIRST_PORT;
    private static final int PORT_SHIFT = 20_000;

    private final Map<String, String> given;
    private final Settings settings;
    private final Journal journal;
    private final AllowedUsers users;
    private final Map<String, Fabric> open = new ConcurrentHashMap<>();
    private final Map<String, FabricException> unusable = new ConcurrentHashMap<>();
    private final AtomicInteger bypasses = new AtomicInteger();
    private volatile boolean exiting;

    /** Makes an endpoint on a queue. */
    interface Opener {
        Endpoint open(CompletionQueue queue) throws FabricException;
    }

    Fabrics(Map<String, String> given, Settings settings, Journal journal) {
        this.given = given;
        this.settings = settings;
        this.journal = journal;
        // With "any", whoever answers to an address need not be the holder of its TCP port.
        AllowedUsers named = settings.get(AllowedUsers.SETTING);
        users = named.allowsAnyone() ? AllowedUsers.SAME : named;
    }

    /**
     * Where the listener at a TCP address takes requests for bypasses. The port is another, because on iWARP the two
     * share one space, and because the first version of these sockets would hand any request at its port to the program.
     */
    static Address addressOf(String device, InetSocketAddress server) {
        int port = FIRST_PORT + (server.getPort() + PORT_SHIFT) % PORTS;
        return Address.of(PROVIDER, device, new InetSocketAddress(server.getAddress(), port));
    }

    /** Throws if this process cannot take on more of Weft. It must be called before any native code is linked. */
    void checkRoom() throws FabricException {
        if (!Linux.isSupported()) {
            throw new FabricException(Reason.UNAVAILABLE, "Weft needs Linux on x86-64 or AArch64");
        }
        String obstacle = exiting ? "this process is exiting" : Headroom.obstacle(bypasses.get());
        if (obstacle != null) {
            throw new FabricException(Reason.NO_RESOURCES, obstacle);
        }
    }

    Fabric on(String device) throws FabricException {
        Fabric fabric = open.get(device);
        return fabric != null ? fabric : openOnce(device);
    }

    Bypass bypass(String device, boolean early, Opener opener) throws FabricException {
        CompletionQueue queue = on(device).createQueue(1);
        try {
            Bypass bypass = new Bypass(opener.open(queue), queue, device, early, bypasses::decrementAndGet);
            bypasses.incrementAndGet();
            return bypass;
        } catch (FabricException | RuntimeException e) {
            queue.close();
            throw e;
        }
    }

    /**
     * Asks the kernel about the other end of a connection on this host, and throws if that is another user's or is not
     * where this end thinks it is. The device checks the user at the other end of a bypass.
     */
    void checkPeer(Route route) throws IOException {
        SocketDiag.Description peer = SocketDiag.find(/* local= */ route.remote(), /* remote= */ route.local());
        if (peer != null && peer.remotePort() != route.local().getPort()) {
            throw new IOException("the peer's socket is gone, or a firewall rule redirects the connection");
        }
        checkOwner(peer);
    }

    /**
     * Throws if an accepted connection has ended and its ports now name one that is yet to be accepted. A bypass for
     * the new one would otherwise deliver its bytes to the old.
     */
    static void checkCurrent(Route route) throws IOException {
        SocketDiag.Description own = SocketDiag.find(route.local(), route.remote());
        if (own != null && own.inode() == 0) {
            throw new IOException("the program has not accepted it yet");
        }
    }

    /** Throws if this host has no connection from a client to a port, at the address that the client's bypass came to. */
    static void checkArrived(Bypass bypass, int port, InetSocketAddress client) throws IOException {
        Address own = bypass.endpoint().localAddress();
        SocketDiag.Description socket = own == null
                ? null
                : SocketDiag.find(new InetSocketAddress(InetAddress.ofLiteral(own.host()), port), client);
        if (socket != null && socket.remotePort() != client.getPort()) {
            throw new IOException("its TCP connection has not arrived with the same addresses");
        }
    }

    /** As {@link #checkPeer}, for a peer that may have closed already. */
    void checkOwner(Route route) throws IOException {
        checkOwner(SocketDiag.find(/* local= */ route.remote(), /* remote= */ route.local()));
    }

    private void checkOwner(SocketDiag.@Nullable Description peer) throws IOException {
        if (peer != null && peer.inode() != 0 && !users.allows(peer.userId())) {
            throw new IOException(
                    AllowedUsers.refusalOf("the peer", peer.userId()).getMessage());
        }
    }

    void close() {
        for (Fabric fabric : open.values()) {
            try {
                fabric.close();
            } catch (UncheckedIOException e) {
                journal.warn(String.valueOf(e.getMessage()));
            }
        }
    }

    /** An adapter delivers nothing after the exit, so every output goes back to TCP, and its last bytes are awaited. */
    private void drain(Fabric fabric) {
        exiting = true;
        journal.connections().forEach(connection -> connection.out().end("this process is exiting"));
        Deadline deadline =
                Deadline.after(settings.get(SocketSettings.EXIT_TIMEOUT).toNanos());
        while (fabric.connections().list().stream().anyMatch(Fabrics::isClosing) && !deadline.hasPassed()) {
            LockSupport.parkNanos(CLOSING_CHECK_NANOS);
        }
    }

    private static boolean isClosing(ConnectionInfo connection) {
        return connection.state().equals(EndpointState.CLOSING.name());
    }

    private synchronized Fabric openOnce(String device) throws FabricException {
        FabricException known = unusable.get(device);
        if (known != null) {
            throw known;
        }
        Fabric fabric = open.get(device);
        if (fabric == null) {
            try {
                fabric = create(device);
            } catch (FabricException e) {
                if (e.reason() != Reason.NO_RESOURCES) {
                    unusable.put(device, e);
                }
                throw e;
            }
            open.put(device, fabric);
        }
        return fabric;
    }

    private Fabric create(String device) throws FabricException {
        // Providers are found through this loader, and the fabric's threads must not keep a web application's.
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(Fabrics.class.getClassLoader());
        Fabric fabric = null;
        try {
            FabricBuilder builder = Fabric.builder().provider(PROVIDER).device(device);
            given.forEach((name, value) -> {
                if (!name.startsWith("sockets.")) {
                    builder.set(name, value);
                }
            });
            builder.set("rsocket.polling_time", String.valueOf(settings.get(SocketSettings.POLLING_TIME)));
            if (device.equals(Rules.SHM)) {
                builder.set("shm.directory", ""); // Ports belong to the network namespace, as abstract names do.
                // With either of these set, a write may be accepted into this process's own memory, and die with it.
                builder.set("rsocket.mem_default", "0").set("rsocket.iomap_size", "0");
                builder.set(AllowedUsers.SETTING.name(), users.toString());
            }
            Fabric made = builder.open();
            fabric = made;
            if (!device.equals(Rules.SHM)) {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> drain(made), "weft-sockets-exit"));
            }
            return made;
        } catch (IllegalArgumentException | IllegalCallerException | IllegalStateException e) {
            if (fabric != null) {
                fabric.close();
            }
            throw new FabricException(Reason.UNAVAILABLE, e.toString(), e);
        } finally {
            thread.setContextClassLoader(callers);
        }
    }
}
