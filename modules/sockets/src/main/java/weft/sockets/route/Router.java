package weft.sockets.route;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weft.device.Settings;
import weft.fabric.FabricException;
import weft.fabric.spi.UnknownSettings;
import weft.fabric.stat.Monitor;
import weft.sockets.link.Deadline;
import weft.sockets.link.Journal;
import weft.sockets.link.Route;
import weft.sockets.link.SocketLinks;

/** What a process's Weft sockets share: rules, fabrics, and the record of which way each went. Thread-safe. */
public final class Router {
    static final String PROVIDER = "rsocket";

    private static final long FAILURES_LAST_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int MOST_FAILURES = 4096;

    private static @Nullable Router shared;

    private final JdkSockets platform;
    private final Settings settings;
    private final Rules rules;
    private final Journal journal;
    private final SocketLinks links;
    private final Fabrics fabrics;
    private final Map<InetSocketAddress, Failure> failures = new ConcurrentHashMap<>();

    private volatile @Nullable InetAddress wildcard;

    private record Failure(String reason, Deadline forgotten) {}

    /**
     * Opens nothing until the first socket needs it.
     *
     * @throws IllegalArgumentException if a setting is malformed
     */
    public Router(JdkSockets platform, Map<String, String> given, Consumer<String> log) {
        this.platform = platform;
        this.settings = Settings.of(given);
        SocketSettings.ALL.forEach(settings::get);
        this.rules = new Rules(settings);
        this.journal = new Journal(
                log,
                settings.get(SocketSettings.VERBOSE),
                new Monitor("sockets", settings, task -> worker().execute(task)));
        this.links = new SocketLinks(
                journal, spinNanos(), settings.get(SocketSettings.REUSE_TIME).toNanos(), exitNanos());
        this.fabrics = new Fabrics(given, links);
    }

    /** The process's router. The first call makes it, on that call's platform. */
    public static synchronized Router shared(Supplier<JdkSockets> platform) {
        if (shared == null) {
            warnOfUnknownSettings();
            // The stream of this moment: a program may later point System.err at a log that writes to a socket.
            Router router = new Router(platform.get(), Map.of(), System.err::println);
            router.platform.atExit(router::depart);
            router.journal.onFirstConnection(() -> router.worker().execute(router.journal::publish));
            shared = router;
        }
        return shared;
    }

    private static void warnOfUnknownSettings() {
        // Providers are found through this loader, and the first socket's thread may have one that cannot see them.
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(Router.class.getClassLoader());
        try {
            UnknownSettings.warn(SocketSettings.ALL);
        } finally {
            thread.setContextClassLoader(callers);
        }
    }

    /** Delivers what has been written, and closes everything if the program can no longer use it. */
    public void depart(boolean last) {
        links.departure().begin(last);
        if (last) {
            fabrics.close();
        } else {
            fabrics.awaitClosing(Deadline.after(exitNanos()));
        }
    }

    /** The JDK's own sockets. */
    public JdkSockets platform() {
        return platform;
    }

    /** The address that a socket is really on when it is bound to the wildcard: IPv6's, if the JVM uses IPv6. */
    public InetAddress wildcard() throws IOException {
        InetAddress known = wildcard;
        if (known == null) {
            try (SocketChannel _ = platform.channels().openSocketChannel(StandardProtocolFamily.INET6)) {
                known = InetAddress.ofLiteral("::");
            } catch (UnsupportedOperationException e) {
                known = InetAddress.ofLiteral("0.0.0.0");
            }
            wildcard = known;
        }
        return known;
    }

    /** The record of connections. */
    public Journal journal() {
        return journal;
    }

    /** The thread for work that must not wait for the program's next call. */
    public Executor worker() {
        return links.worker();
    }

    /**
     * Starts to connect over Weft, if the rules allow it.
     *
     * @param bound the socket's address, if the program has bound it
     * @param timeoutNanos the program's limit on the whole connect
     */
    public SocketDial dial(
            InetSocketAddress remote, @Nullable InetSocketAddress bound, Options options, long timeoutNanos) {
        Rules.Choice choice = rules.choose(remote.getAddress(), remote.getPort());
        String device = choice.device();
        if (device == null) {
            return new SocketDial(this, remote, choice.reason(), false);
        }
        SocketDial dial = new SocketDial(this, remote, choice.reason(), isRequired());
        String obstacle = obstacle(remote, bound, options, device);
        if (obstacle != null) {
            dial.fail(obstacle);
        } else {
            // Half of the program's time is kept for TCP.
            long limit = Math.min(connectTimeout().toNanos(), isRequired() ? timeoutNanos : timeoutNanos / 2);
            boolean wantsLine = device.equals(Rules.SHM) && links.lines().isWantedFor(remote);
            int port = bound == null ? 0 : bound.getPort();
            dial.start(device, links.greet(device, port, options.receiveBuffer(), wantsLine), Deadline.after(limit));
        }
        return dial;
    }

    private @Nullable String obstacle(
            InetSocketAddress remote, @Nullable InetSocketAddress bound, Options options, String device) {
        if (options.wantsUrgentData()) {
            return "the socket asks for urgent data";
        }
        if (bound != null
                && !bound.getAddress().isAnyLocalAddress()
                && !bound.getAddress().equals(sourceFor(remote.getAddress()))) {
            return "the socket is bound to an address of its own";
        }
        if (device.equals(Rules.SHM) && !Signpost.standsAt(remote)) {
            return SocketDial.NO_LISTENER;
        }
        if (links.isFull()) {
            return "this process has as many connections on Weft as vm.max_map_count allows";
        }
        Failure failure = failures.get(remote);
        if (failure != null && !failure.forgotten().hasPassed()) {
            return failure.reason();
        }
        try {
            fabrics.on(device);
            return null;
        } catch (FabricException e) {
            return e.getMessage();
        }
    }

    /** The address from which the kernel would reach one of this host's own. */
    static InetAddress sourceFor(InetAddress own) {
        return own instanceof Inet4Address && own.isLoopbackAddress() ? InetAddress.ofLiteral("127.0.0.1") : own;
    }

    /** Spares the next connections to another host the wait for an answer that does not come. */
    void remember(InetSocketAddress remote, String reason) {
        if (failures.size() >= MOST_FAILURES) {
            failures.clear();
        }
        if (!isRequired()) {
            failures.put(remote, new Failure(reason + " (a moment ago)", Deadline.after(FAILURES_LAST_NANOS)));
        }
    }

    /** Records a connection that the kernel carries. */
    public Route onKernel(boolean outgoing, Socket socket, String reason) {
        var local = new InetSocketAddress(socket.getLocalAddress(), socket.getLocalPort());
        Route route =
                new Route(outgoing, local, (InetSocketAddress) socket.getRemoteSocketAddress(), Route.KERNEL, reason);
        journal.opened(route);
        return route;
    }

    /** The longest that a wait may spin. */
    public long spinNanos() {
        return settings.get(SocketSettings.POLLING_TIME) * 1000L;
    }

    private long exitNanos() {
        return settings.get(SocketSettings.EXIT_TIMEOUT).toNanos();
    }

    boolean isRequired() {
        return settings.get(SocketSettings.REQUIRE);
    }

    Duration connectTimeout() {
        return settings.get(SocketSettings.CONNECT_TIMEOUT);
    }

    Rules rules() {
        return rules;
    }

    SocketLinks links() {
        return links;
    }

    Fabrics fabrics() {
        return fabrics;
    }
}
