package weft.provider.mpxy.service;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.wait.SpinPolicy;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;
import weft.linux.Epoll;
import weft.linux.EventFd;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;
import weft.provider.mpxy.channel.DaemonSockets;
import weft.provider.mpxy.channel.UnixClientChannels;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.config.MpxySettings;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.daemon.Daemon;
import weft.provider.mpxy.quota.Capacity;
import weft.provider.mpxy.runtime.DaemonRuntime;

/** Runs the daemon on a Unix socket, with one thread that serves all clients and sleeps when they are idle. */
public final class Service implements AutoCloseable {
    // While the rings are busy, the sockets are polled this often.
    private static final int TURNS_PER_LOOK = 16;
    private static final long ACCEPT_PAUSE_NANOS = 100_000_000;
    private static final long STOP_MILLIS = 5000;

    private final Host host;
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Consumer<String> log;
    private final SpinPolicy spinPolicy;
    private final ListeningSocket listener;
    private final DaemonSockets sockets;
    private final int doorbell;
    private final DaemonRuntime runtime;
    private final Daemon daemon;
    private final Thread thread;
    private volatile boolean woken;
    private volatile boolean stopped;
    private volatile @Nullable Throwable failure;

    private Service(
            ListeningSocket listener,
            List<DeviceProvider> devices,
            Settings settings,
            Config config,
            Consumer<String> log)
            throws IOException {
        this.host = devices.isEmpty() ? Host.system() : devices.getFirst().openHost(settings);
        this.listener = listener;
        this.log = log;
        this.spinPolicy = new SpinPolicy(settings.get(MpxySettings.POLLING_TIME) * 1000L);
        this.runtime = new DaemonRuntime(host, settings, config, log, this::wakeUp);
        this.daemon = new Daemon(runtime, devices, settings, Capacity.ofThisProcess());
        this.sockets = new DaemonSockets();
        this.doorbell = EventFd.create();
        sockets.watch(doorbell, Epoll.READABLE | Epoll.EDGE, _ -> {});
        sockets.watch(listener.descriptor(), Epoll.READABLE, _ -> accept());
        this.thread = Thread.ofPlatform().name("weft-mpxyd").daemon().unstarted(this::run);
    }

    /** Starts a daemon on the socket that the settings name, with those of the devices that work. */
    public static Service start(List<DeviceProvider> devices, Settings settings, Config config, Consumer<String> log)
            throws IOException {
        if (!Linux.isSupported()) {
            throw new IOException("the daemon needs Linux on x86-64 or AArch64");
        }
        ListeningSocket listener =
                ListeningSocket.open(settings.get(MpxySettings.SOCKET), config.get(Option.SCIF_LISTEN_QLEN));
        try {
            Service service = new Service(listener, devices, settings, config, log);
            service.thread.start();
            service.runtime.monitor.offer(service::counters);
            return service;
        } catch (IOException | RuntimeException e) {
            listener.close();
            throw e;
        }
    }

    public List<Map<String, ?>> lists() {
        return daemon.lists();
    }

    public Map<String, Long> counters() {
        return runtime.counters();
    }

    /** Waits until the daemon has been closed, and throws if it failed instead. */
    public void await() throws IOException, InterruptedException {
        thread.join();
        if (failure != null) {
            throw new IOException("the daemon failed: " + failure, failure);
        }
    }

    private void accept() {
        try {
            int socket = UnixSockets.accept(listener.descriptor());
            if (socket >= 0) {
                daemon.admit(new UnixClientChannels(sockets, socket));
            }
        } catch (SystemCallException e) {
            log.accept("warning: cannot accept a client: " + e.getMessage());
            watchListener(0); // The socket stays readable, and trying again at once would spin.
            host.schedule(ACCEPT_PAUSE_NANOS, () -> runtime.locked(() -> watchListener(Epoll.READABLE)));
        }
    }

    private void watchListener(int events) {
        try {
            sockets.change(listener.descriptor(), events);
        } catch (SystemCallException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void wakeUp() {
        woken = true;
        if (asleep.compareAndSet(true, false)) {
            EventFd.signal(doorbell);
        }
    }

    private void run() {
        try {
            int ready = 0;
            for (int turns = 1; !stopped; turns++) {
                if (turn(ready) > 0) {
                    spinPolicy.onWork();
                } else if (!spinPolicy.keepPolling(Long.MAX_VALUE)) {
                    ready = sleep();
                    continue;
                }
                ready = turns % TURNS_PER_LOOK == 0 || ready > 0 ? sockets.await(0) : 0;
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
            log.accept("error: the daemon failed: " + e);
        }
    }

    private int turn(int ready) {
        runtime.lock.lock();
        try {
            sockets.serve(ready);
            return ready + daemon.turn();
        } finally {
            runtime.lock.unlock();
        }
    }

    private int sleep() throws SystemCallException {
        boolean quiet;
        runtime.lock.lock();
        try {
            woken = false;
            quiet = daemon.turn() == 0 && daemon.arm(); // Another thread may have left work since the last turn.
        } finally {
            runtime.lock.unlock();
        }
        asleep.set(true);
        try {
            return sockets.await(quiet && !woken && !stopped ? -1 : 0);
        } finally {
            asleep.set(false);
        }
    }

    /** Closes the clients, tells their peers, and removes the socket. Call it once. */
    @Override
    public void close() {
        runtime.monitor.close();
        daemon.stop(() -> stopped = true);
        try {
            thread.join(failure == null ? STOP_MILLIS : 1);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        listener.close();
        host.close();
        if (!thread.isAlive()) {
            Linux.close(doorbell);
            sockets.close();
        }
    }
}
