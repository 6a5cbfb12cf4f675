package weft.sockets.route;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Settings;
import weft.fabric.spi.UnknownSettings;
import weft.fabric.stat.Monitor;
import weft.sockets.link.Bypass;
import weft.sockets.link.Direction;
import weft.sockets.link.Journal;
import weft.sockets.link.MovePolicy;
import weft.sockets.link.Outbound;
import weft.sockets.link.Route;
import weft.sockets.link.SocketConnection;
import weft.sockets.link.SocketWorker;

/** What a process's Weft sockets share: rules, fabrics, and the record of where each connection is. Thread-safe. */
public final class Router implements SocketConnection.Owner, AutoCloseable {
    /** Answering {@code weft stat} links native code, which a process that ends this soon never pays for. */
    private static final long PUBLISH_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static @Nullable Router shared;

    private final JdkSockets platform;
    private final Map<String, String> given;
    private final Settings settings;
    private final MovePolicy policy;
    private final boolean required;
    private final boolean startsOnWeft;
    private final Rules rules;
    private final Journal journal;
    private final SocketWorker timers = new SocketWorker("weft-sockets");

    // A connect waits for a listener, which may be in this same process.
    private final SocketWorker connecting = new SocketWorker("weft-sockets-connect");
    private final SocketWorker listening = new SocketWorker("weft-sockets-listen");

    private final Map<InetSocketAddress, BypassListener> listeners = new ConcurrentHashMap<>();
    private final AtomicLong busyUnits = new AtomicLong();
    private final AtomicBoolean publishSoon = new AtomicBoolean();
    private final AtomicBoolean unpublished = new AtomicBoolean();
    private final Runnable publish = this::publish;
    private @Nullable Fabrics fabrics;
    private @Nullable BypassConnector connector;
    private volatile @Nullable InetAddress wildcard;

    /**
     * Opens nothing until a connection needs it.
     *
     * @param startsOnWeft whether connections are moved as they are made, as they are anyway if Weft is required
     * @throws IllegalArgumentException if a setting is malformed
     */
    public Router(
            JdkSockets platform,
            Map<String, String> given,
            MovePolicy policy,
            boolean startsOnWeft,
            Consumer<String> log) {
        this.platform = platform;
        this.given = given;
        this.policy = policy;
        this.settings = Settings.of(given);
        SocketSettings.ALL.forEach(settings::get);
        this.required = settings.get(SocketSettings.REQUIRE);
        this.startsOnWeft = startsOnWeft || required;
        this.rules = new Rules(settings);
        this.journal = new Journal(
                log, settings.get(SocketSettings.VERBOSE), new Monitor("sockets", settings, task -> schedule(task, 0)));
    }

    /**
     * The process's router, which the first call makes on that call's platform. A program under the agent that also
     * uses the factories has a second, whose connections start on Weft.
     */
    public static synchronized Router shared(JdkSockets platform, boolean startsOnWeft) {
        if (shared == null) {
            warnOfUnknownSettings();
            shared = forProcess(platform, startsOnWeft);
        } else if (startsOnWeft && !shared.startsOnWeft) {
            shared = forProcess(shared.platform, true);
        }
        return shared;
    }

    private static Router forProcess(JdkSockets platform, boolean startsOnWeft) {
        // The stream of this moment: a program may later point System.err at a log that writes to a socket.
        Router router = new Router(platform, Map.of(), MovePolicy.DEFAULT, startsOnWeft, System.err::println);
        router.journal.reportAtExit();
        router.publishSoon.set(true);
        router.unpublished.set(true);
        return router;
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

    @Override
    public Journal journal() {
        return journal;
    }

    @Override
    public MovePolicy policy() {
        return policy;
    }

    @Override
    public boolean schedule(Runnable task, long delayNanos) {
        return timers.schedule(task, delayNanos);
    }

    @Override
    public boolean isWorthMoving(long units) {
        return startsOnWeft || busyUnits.addAndGet(units) >= policy.firstUnits();
    }

    @Override
    public void move(SocketConnection connection, Direction direction) {
        Runnable attempt = () -> {
            String device = rules.choose(connection.route()).device();
            try {
                if (device != null && direction.mayMove()) {
                    direction.attach(
                            connector().connectLate(device, connection.route(), direction instanceof Outbound));
                }
            } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
                connection.stays(String.valueOf(e.getMessage()));
            } finally {
                direction.endAttempt();
            }
        };
        connecting.schedule(attempt, 0);
    }

    /** Records a connection through a proxy, which stays on TCP. */
    public SocketConnection openProxied(Socket kernel) {
        var connection =
                new SocketConnection(this, kernel, Route.of(true, kernel), false, "it goes through a SOCKS proxy");
        journal.opened(connection);
        return connection;
    }

    /** Records a connection that the kernel has made, with the bypasses that were made ahead of it. */
    SocketConnection open(
            Socket kernel, Route route, @Nullable String whyKernel, @Nullable Bypass input, @Nullable Bypass output) {
        Rules.Choice choice = rules.choose(route);
        boolean included = choice.device() != null;
        String why = !included ? choice.reason() : whyKernel != null ? whyKernel : "it has not been busy";
        var connection = new SocketConnection(this, kernel, route, included && route.outgoing(), why);
        if (input != null) {
            connection.in().attach(input);
        }
        if (output != null) {
            connection.out().attach(output);
        }
        journal.opened(connection);
        if (publishSoon.get() && publishSoon.getAndSet(false)) {
            schedule(publish, startsOnWeft ? 0 : PUBLISH_NANOS);
        }
        return connection;
    }

    /** Offers the connections to {@code weft stat}, if this is the process's router and has not done so. */
    void publish() {
        if (unpublished.get() && Headroom.obstacle(0) == null && unpublished.getAndSet(false)) {
            journal.publish();
        }
    }

    /** The address from which the kernel would reach one of this host's own. */
    static InetAddress sourceFor(InetAddress own) {
        return own instanceof Inet4Address && own.isLoopbackAddress() ? InetAddress.ofLiteral("127.0.0.1") : own;
    }

    /** The longest that a wait may spin. */
    public long spinNanos() {
        return settings.get(SocketSettings.POLLING_TIME) * 1000L;
    }

    /** Whether it is an error when a connection that the rules include cannot use Weft. */
    public boolean isRequired() {
        return required;
    }

    /** Whether connections are moved as they are made. */
    public boolean startsOnWeft() {
        return startsOnWeft;
    }

    /** Closes the fabrics. */
    @Override
    public synchronized void close() {
        if (fabrics != null) {
            fabrics.close();
        }
    }

    /** Runs a listener's task, which may block, in the background. */
    void listenLater(Runnable task) {
        listening.schedule(task, 0);
    }

    void replaceListener(InetSocketAddress address, BypassListener listener) {
        BypassListener earlier = listeners.put(address, listener);
        if (earlier != null) {
            earlier.yieldPort();
        }
    }

    void forgetListener(InetSocketAddress address, BypassListener listener) {
        listeners.remove(address, listener);
    }

    Rules rules() {
        return rules;
    }

    synchronized Fabrics fabrics() {
        if (fabrics == null) {
            fabrics = new Fabrics(given, settings, journal);
        }
        return fabrics;
    }

    synchronized BypassConnector connector() {
        if (connector == null) {
            connector = new BypassConnector(
                    fabrics(),
                    required,
                    settings.get(SocketSettings.CONNECT_TIMEOUT).toNanos());
        }
        return connector;
    }
}
