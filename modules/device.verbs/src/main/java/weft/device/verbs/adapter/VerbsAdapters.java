package weft.device.verbs.adapter;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.Host;
import weft.device.verbs.library.DeviceList;
import weft.device.verbs.library.NativeLifetime;
import weft.device.verbs.library.SystemFiles;
import weft.device.verbs.library.VerbsErrors;
import weft.device.verbs.library.VerbsGid;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Linux;
import weft.linux.SystemCallException;

/** The adapters that a device has opened, and the one thread that reads their events and the connection manager's. */
public final class VerbsAdapters {
    /** Below this, fewer than 64 connections of the usual size would fit. */
    private static final long SCARCE_BYTES = 32 << 20;

    public final Host host;
    public final VerbsSettings settings;
    final boolean memoryScarce;

    private final Map<String, AdapterContext> contexts = new HashMap<>();
    private final Map<Place, VerbsAdapter> adapters = new HashMap<>();
    private @Nullable EpollThread thread;
    private boolean closed;

    private record Place(AdapterContext context, int port, VerbsGid gid, int partitionIndex) {
        /** An iWARP port has no GIDs of any use, and the kernel reports several for one address. */
        Place {
            gid = context.isIwarp() ? new VerbsGid(0, 0) : gid;
        }
    }

    public VerbsAdapters(Host host, VerbsSettings settings, SystemFiles machine) {
        memoryScarce = machine.lockedMemoryLimit().orElse(Long.MAX_VALUE) < SCARCE_BYTES;
        this.host = host;
        this.settings = settings;
    }

    public VerbsAdapter adapter(String name, int port, VerbsGid gid, int partitionIndex) throws DeviceException {
        return adapter(new Place(context(name), port, gid, partitionIndex));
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
            adapter = new VerbsAdapter(this, place.context(), place.port(), place.gid(), place.partitionIndex());
            adapters.put(place, adapter);
        }
        return adapter;
    }

    /** Returns the active port and GID that a program most likely means. */
    public VerbsAdapter defaultAdapter() throws DeviceException {
        Place best = null;
        int bestRank = Integer.MAX_VALUE;
        DeviceException problem = new DeviceException(Fault.UNAVAILABLE, "no RDMA port is active; see 'weft doctor'");
        try (DeviceList list = new DeviceList()) {
            for (String name : list.names()) {
                try {
                    AdapterContext context = context(name);
                    if (!context.isSupported()) {
                        continue;
                    }
                    for (AdapterContext.GidEntry entry : context.gids()) {
                        AdapterContext.Port port = context.port(entry.port());
                        int rank = rank(context, port, entry.gid());
                        if (port.active() && rank < bestRank) {
                            best = new Place(context, entry.port(), entry.gid(), 0);
                            bestRank = rank;
                        }
                    }
                } catch (DeviceException e) {
                    problem = e; // A container is often given only some of the adapters that it can see.
                }
            }
        }
        if (best == null) {
            throw problem;
        }
        return adapter(best);
    }

    /** Ranks InfiniBand first, since a RoCE port beside it is usually for management, and then what is most routable. */
    private static int rank(AdapterContext context, AdapterContext.Port port, VerbsGid gid) {
        if (!port.ethernet()) {
            return 0;
        } else if (context.isIwarp()) {
            return 4;
        } else if (gid.isLinkLocal()) {
            return 3;
        }
        return !gid.isAddressHere() ? 5 : gid.isIpv4() ? 1 : 2;
    }

    public synchronized void requireOpen() throws DeviceException {
        if (closed) {
            throw new DeviceException(Fault.UNAVAILABLE, "the verbs device has been closed");
        }
    }
}
