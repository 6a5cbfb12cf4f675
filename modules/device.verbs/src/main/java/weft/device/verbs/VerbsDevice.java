package weft.device.verbs;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.ConnectionListener;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;

/** The open device: the adapters in use, the connection manager, and the one thread that hears from both. */
final class VerbsDevice implements Device {
    private static final int DISCARD_PORT = 9;

    final Host host;
    final Tuning tuning;

    private final Map<String, Context> contexts = new HashMap<>();
    private final Map<Place, VerbsAdapter> adapters = new HashMap<>();
    private @Nullable EpollThread thread;
    private @Nullable EventChannel channel;
    private boolean closed;

    private record Place(Context context, int port, Gid gid) {}

    VerbsDevice(Host host, Tuning tuning) {
        this.host = host;
        this.tuning = tuning;
    }

    @Override
    public String name() {
        return VerbsProvider.NAME;
    }

    @Override
    public boolean reaches(InetAddress peer) {
        // Connecting a datagram socket sends nothing, but makes the kernel choose the route.
        try (DatagramChannel probe = Host.platformChannels().openDatagramChannel()) {
            probe.connect(new InetSocketAddress(peer, DISCARD_PORT));
            return !adapter(((InetSocketAddress) probe.getLocalAddress()).getAddress())
                    .isDown();
        } catch (IOException | UnsupportedAddressTypeException _) {
            return false;
        }
    }

    @Override
    public VerbsAdapter adapter(InetAddress local) throws DeviceException {
        if (local.isAnyLocalAddress()) {
            return defaultAdapter();
        }
        String attempt = "use " + local.getHostAddress();
        try (Identifier probe = channel().createIdentifier()) {
            probe.bind(attempt, new InetSocketAddress(local, 0));
            return adapter(probe.route());
        }
    }

    @Override
    public ConnectionListener listen(InetSocketAddress local, Consumer<ConnectionId> onRequest) throws DeviceException {
        return VerbsListener.open(this, channel(), local, onRequest);
    }

    @Override
    public ConnectionId resolve(InetSocketAddress remote, ConnectionHandler handler) throws DeviceException {
        return VerbsConnection.resolve(this, channel().createIdentifier(), remote, handler);
    }

    @Override
    public void close() {
        List<Context> open;
        EventChannel events;
        EpollThread running;
        synchronized (this) {
            closed = true;
            open = List.copyOf(contexts.values());
            events = channel;
            running = thread;
        }
        if (running != null) {
            running.close();
        }
        if (events != null) {
            events.close();
        }
        open.forEach(context -> context.lifetime.close());
    }

    VerbsAdapter adapter(Identifier.Route route) throws DeviceException {
        return adapter(new Place(context(route.adapterName()), route.port(), route.gid()));
    }

    /** Called with no lock held when the connection manager says that an adapter is going away. */
    void onRemoved(String name) {
        Context context;
        synchronized (this) {
            context = contexts.get(name);
        }
        if (context != null) {
            context.events.lose("has been removed");
        }
    }

    /** Lets go of a lost adapter. One that comes back under its name is opened afresh. */
    synchronized void forget(Context context) {
        contexts.remove(context.name, context);
        adapters.keySet().removeIf(place -> place.context().equals(context));
        context.lifetime.close();
    }

    synchronized EpollThread thread() throws DeviceException {
        requireOpen();
        if (thread == null) {
            try {
                thread = EpollThread.start("weft-verbs");
            } catch (SystemCallException e) {
                throw Failures.of("start the verbs device's thread", e.errno());
            }
        }
        return thread;
    }

    /** Runs {@code read} on the device's thread while a descriptor is readable, until its owner is closed. */
    void watch(int descriptor, Lifetime owner, Runnable read) throws DeviceException {
        EpollThread watcher = thread();
        try {
            Linux.setNonBlocking(descriptor);
            watcher.watch(descriptor, Epoll.READABLE, events -> {
                if (!owner.tryRetain()) {
                    return;
                }
                try {
                    read.run();
                    if ((events & Epoll.READABLE) == 0) { // It has hung up, and would be reported for ever.
                        watcher.forget(descriptor);
                    }
                } finally {
                    owner.release();
                }
            });
        } catch (SystemCallException e) {
            throw Failures.of("watch for the adapter's events", e.errno());
        }
    }

    private synchronized EventChannel channel() throws DeviceException {
        requireOpen();
        if (channel == null) {
            channel = EventChannel.open(this);
        }
        return channel;
    }

    private synchronized Context context(String name) throws DeviceException {
        requireOpen();
        Context context = contexts.get(name);
        if (context == null) {
            context = Context.open(name, this);
            try {
                context.events.start();
            } catch (DeviceException e) {
                context.lifetime.close();
                throw e;
            }
            contexts.put(name, context);
        }
        return context;
    }

    private synchronized VerbsAdapter adapter(Place place) throws DeviceException {
        VerbsAdapter adapter = adapters.get(place);
        if (adapter == null) {
            adapter = new VerbsAdapter(this, place.context(), place.port(), place.gid());
            adapters.put(place, adapter);
        }
        return adapter;
    }

    /** The first active port, with the GID most likely to be routable: IPv4, then global IPv6, then link-local. */
    private VerbsAdapter defaultAdapter() throws DeviceException {
        List<Place> places = new ArrayList<>();
        DeviceException problem = new DeviceException(Fault.UNAVAILABLE, "no RDMA port is active; see 'weft doctor'");
        try (DeviceList list = new DeviceList()) {
            for (String name : list.names()) {
                try {
                    Context context = context(name);
                    context.gids().stream()
                            .filter(entry -> !context.events.isDown(entry.port()))
                            .forEach(entry -> places.add(new Place(context, entry.port(), entry.gid())));
                } catch (DeviceException e) {
                    problem = e; // A container is often given only some of the adapters that it can see.
                }
            }
        }
        if (places.isEmpty()) {
            throw problem;
        }
        places.sort(Comparator.comparingInt(
                place -> place.gid().isIpv4() ? 0 : place.gid().isLinkLocal() ? 2 : 1));
        return adapter(places.getFirst());
    }

    private void requireOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the verbs device has been closed");
        }
    }
}
