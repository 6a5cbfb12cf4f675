package weft.device.verbs.adapter;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.verbs.library.DeviceList;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.VerbsGid;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;

/** The adapters that a device has opened, and the one thread that reads their events and the connection manager's. */
public final class VerbsAdapters {
    public final Host host;
    public final VerbsSettings settings;

    private final Map<String, AdapterContext> contexts = new HashMap<>();
    private final Map<Place, VerbsAdapter> adapters = new HashMap<>();
    private @Nullable EpollThread thread;
    private boolean closed;

    private record Place(AdapterContext context, int port, VerbsGid gid) {}

    public VerbsAdapters(Host host, VerbsSettings settings) {
        this.host = host;
        this.settings = settings;
    }

    public VerbsAdapter adapter(String name, int port, VerbsGid gid) throws DeviceException {
        return adapter(new Place(context(name), port, gid));
    }

    /**
     * Stops the thread and closes the adapters.
     *
     * @param afterThread runs in between, when no event can be read any more
     */
    public void close(Runnable afterThread) {
        List<AdapterContext> open;
        EpollThread running;
        synchronized (this) {
            closed = true;
            open = List.copyOf(contexts.values());
            running = thread;
        }
        if (running != null) {
            running.close();
        }
        afterThread.run();
        open.forEach(context -> context.lifetime.close());
    }

    /** Called with no lock held when the connection manager says that an adapter is going away. */
    public void onRemoved(String name) {
        AdapterContext context;
        synchronized (this) {
            context = contexts.get(name);
        }
        if (context != null) {
            context.lose("has been removed");
        }
    }

    /** Drops a lost adapter. An adapter that comes back under the same name is opened afresh. */
    synchronized void forget(AdapterContext context) {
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
                throw VerbsErrors.of("start the verbs device's thread", e.errno());
            }
        }
        return thread;
    }

    /** Runs {@code read} on the device's thread while a descriptor is readable, until its owner is closed. */
    public void watch(int descriptor, NativeLifetime owner, Runnable read) throws DeviceException {
        EpollThread watcher = thread();
        try {
            Linux.setNonBlocking(descriptor);
            watcher.watch(descriptor, Epoll.READABLE, events -> {
                if (!owner.tryRetain()) {
                    return;
                }
                try {
                    read.run();
                    if ((events & Epoll.READABLE) == 0) { // After a hang-up, epoll would report it for ever.
                        watcher.forget(descriptor);
                    }
                } finally {
                    owner.release();
                }
            });
        } catch (SystemCallException e) {
            throw VerbsErrors.of("watch for the adapter's events", e.errno());
        }
    }

    private synchronized AdapterContext context(String name) throws DeviceException {
        requireOpen();
        AdapterContext context = contexts.get(name);
        if (context == null) {
            context = AdapterContext.open(name, this);
            try {
                context.start();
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
    public VerbsAdapter defaultAdapter() throws DeviceException {
        List<Place> places = new ArrayList<>();
        DeviceException problem = new DeviceException(Fault.UNAVAILABLE, "no RDMA port is active; see 'weft doctor'");
        try (DeviceList list = new DeviceList()) {
            for (String name : list.names()) {
                try {
                    AdapterContext context = context(name);
                    context.gids().stream()
                            .filter(entry -> !context.isDown(entry.port()))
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

    public synchronized void requireOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the verbs device has been closed");
        }
    }
}
