package weft.provider.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.Capability;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionManager;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.EndpointState;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.SharedReceives;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.fabric.stat.Monitor;

/** The fabric of any {@link Protocol}: its devices, host, queues, memory and members. Thread-safe. */
public final class FabricCore implements Fabric {
    private final FabricProvider provider;
    private final FabricLimits limits;
    private final Settings settings;
    private final Host host;
    private final OpenDevices devices;
    private final Counters counters = new Counters();
    private final Regions regions = new Regions(this);
    private final LostData lostData = new LostData();
    private final AtomicLong lastId = new AtomicLong();
    private final Set<Member> members = new LinkedHashSet<>();
    private final Set<ProgressQueue> queues = new LinkedHashSet<>();
    private final Sweeper sweeper;
    private final Monitor monitor;
    private final QueueObserver stalls;
    private final Connections connections;
    private final Protocol protocol;
    private final Runnable withdrawTables;
    private boolean closed;

    private FabricCore(
            FabricProvider provider,
            Settings settings,
            Host host,
            OpenDevices devices,
            Function<FabricCore, Protocol> protocols) {
        this.provider = provider;
        this.limits = provider.limits();
        this.settings = settings;
        this.host = host;
        this.devices = devices;
        this.sweeper = new Sweeper(host);
        this.monitor = new Monitor(provider.name(), settings, host::execute);
        this.stalls = host.realTime() ? new Stalls(this, monitor) : QueueObserver.NONE;
        this.connections = new Connections(this, provider, devices);
        this.protocol = protocols.apply(this);
        this.withdrawTables = host.realTime() ? FabricTables.publish(this) : () -> {};
    }

    /** Opens the context's devices, and a fabric on those that work. */
    public static Fabric open(FabricProvider provider, FabricContext context, Function<FabricCore, Protocol> protocol)
            throws FabricException {
        Settings settings = CoreSettings.checked(context.settings(), provider.settings());
        Host host;
        try {
            host = context.devices().isEmpty()
                    ? Host.system()
                    : context.devices().getFirst().openHost(settings);
        } catch (DeviceException e) {
            throw Failures.cannot("open " + provider.name(), e);
        }
        try {
            return new FabricCore(provider, settings, host, OpenDevices.open(provider.name(), context, host), protocol);
        } catch (FabricException | RuntimeException e) {
            host.close();
            throw e;
        }
    }

    /** The clock, thread and control sockets. */
    public Host host() {
        return host;
    }

    /** The fabric's settings. */
    public Settings settings() {
        return settings;
    }

    /** The fabric's settings below an endpoint's, all of them well-formed. */
    public Settings settings(EndpointOptions options) {
        return options.settings().isEmpty()
                ? settings
                : CoreSettings.checked(settings.with(options.settings()), provider.settings());
    }

    /** The protection domains and the program's regions. */
    public Regions regions() {
        return regions;
    }

    /** What {@link #counters} shows. */
    public Counters counts() {
        return counters;
    }

    /** A number for an endpoint or another line of the listing. */
    public long nextId() {
        return lastId.incrementAndGet();
    }

    /** A socket address in the form that programs see. */
    public Address address(@Nullable Device device, InetSocketAddress socket) {
        return Address.of(provider(), device == null ? null : device.name(), socket);
    }

    /** Looks up an address of this provider. May block. */
    public InetSocketAddress lookUp(Address address) throws FabricException {
        if (!address.provider().equals(provider())) {
            throw new FabricException(
                    Reason.BAD_ADDRESS,
                    "cannot use " + address + " on a fabric of " + provider() + "; open one for it");
        }
        try {
            return new InetSocketAddress(host.lookUp(address.host()), address.port());
        } catch (UnknownHostException e) {
            throw new FabricException(
                    Reason.BAD_ADDRESS, "cannot use " + address + ": the host is unknown; check its spelling", e);
        }
    }

    /** The devices that an address allows, best first. */
    public List<Device> devicesFor(Address address) throws FabricException {
        return devices.at(address).all();
    }

    /** Adds a member that is on no queue, unless the fabric is closed. */
    public synchronized void join(Member member) throws FabricException {
        requireOpen();
        members.add(member);
    }

    /** Removes a member. */
    public synchronized void leave(Member member) {
        members.remove(member);
    }

    @Override
    public String provider() {
        return provider.name();
    }

    @Override
    public List<String> devices() {
        return OpenDevices.names(devices.all());
    }

    @Override
    public Set<Capability> capabilities() {
        return provider.capabilities();
    }

    @Override
    public FabricLimits limits() {
        return limits;
    }

    @Override
    public ConnectionManager connections() {
        return connections;
    }

    @Override
    public synchronized CompletionQueue createQueue(int capacity) throws FabricException {
        if (capacity < 1 || capacity > 1 << 24) {
            throw new IllegalArgumentException("a queue holds 1 to " + (1 << 24) + " operations, not " + capacity);
        }
        requireOpen();
        ProgressQueue queue =
                new ProgressQueue(this, host, sweeper, stalls, capacity, settings.get(protocol.pollingTime()) * 1000L);
        queues.add(queue);
        return queue;
    }

    @Override
    public Region allocate(long size, Access... remote) throws FabricException {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs at least one byte, not " + size);
        }
        requireOpen();
        try {
            Adapter best = devices.all().getFirst().adapter(new InetSocketAddress(0).getAddress());
            return regions.allocate(best, size, Set.copyOf(Arrays.asList(remote)));
        } catch (DeviceException e) {
            throw Failures.cannot("allocate " + size + " bytes", e);
        }
    }

    @Override
    public SharedReceives createSharedReceives(CompletionQueue queue, int depth) throws FabricException {
        try {
            return protocol.createSharedReceives(own(queue), depth);
        } catch (IOException e) {
            throw Failures.cannot("create shared receives", e);
        }
    }

    @Override
    public Map<String, Long> counters() {
        return counters.snapshot();
    }

    @Override
    public <T> Optional<T> extension(Class<T> type) {
        return protocol.extension(type);
    }

    @Override
    public void close() {
        List<ProgressQueue> toClose;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            toClose = List.copyOf(queues);
        }
        boolean interrupted = Thread.interrupted(); // An old interrupt is no reason to drop accepted data.
        members().forEach(Member::close);
        toClose.forEach(ProgressQueue::close);
        linger(toClose);
        interrupted |= Thread.interrupted();
        withdrawTables.run();
        protocol.close();
        regions.close();
        devices.all().forEach(Device::close);
        host.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        lostData.throwIfAny();
    }

    /** Returns a queue of this fabric as what it is. */
    public ProgressQueue own(CompletionQueue queue) {
        if (queue instanceof ProgressQueue progress && progress.belongsTo(this)) {
            return progress;
        }
        throw new IllegalArgumentException("the completion queue belongs to another fabric");
    }

    Protocol protocol() {
        return protocol;
    }

    /** Notices a recording or an MBean server that has appeared while nothing moved. */
    void lookForWatchers() {
        host.execute(stalls::onUsed);
    }

    LostData lostData() {
        return lostData;
    }

    synchronized boolean isClosed() {
        return closed;
    }

    Monitor monitor() {
        return monitor;
    }

    void publish(Endpoint endpoint, EndpointState state, @Nullable FabricException failure) {
        String why = failure == null ? "" : String.valueOf(failure.getMessage());
        monitor.onConnection(endpoint.id(), state.name(), endpoint.localAddress(), endpoint.remoteAddress(), why);
        if (failure != null && failure.reason() != Reason.CLOSED) {
            monitor.onError(endpoint.id(), failure.reason().name(), why);
        }
        connections.publish(endpoint, state, failure);
    }

    synchronized List<Member> members() {
        return List.copyOf(members);
    }

    synchronized void forget(ProgressQueue queue) {
        queues.remove(queue);
    }

    synchronized void requireOpen() throws FabricException {
        if (closed) {
            throw new FabricException(Reason.CLOSED, "the fabric has been closed");
        }
    }

    /**
     * Waits for the members to leave. Endpoints keep their own deadlines, but those need the host's thread, which may be
     * the caller; so progress is also watched from here.
     */
    private void linger(List<ProgressQueue> closing) {
        long patience = settings.get(CoreSettings.CLOSE_TIMEOUT).toNanos();
        for (Member member : members()) {
            patience = Math.max(patience, member.closeTimeoutNanos());
        }
        try {
            long before;
            do {
                before = closingProgress();
                long deadline = host.nanoTime() + patience;
                for (ProgressQueue queue : closing) {
                    queue.awaitEmpty(deadline - host.nanoTime());
                }
            } while (!members().isEmpty() && closingProgress() != before);
            String why = Deadlines.closeStalled(patience);
            members().forEach(member -> member.giveUp(Reason.TIMED_OUT, why));
        } catch (FabricException _) {
            members()
                    .forEach(member ->
                            member.giveUp(Reason.INTERRUPTED, "the thread that closed the fabric was interrupted"));
        }
    }

    private long closingProgress() {
        return members().stream().mapToLong(Member::closingProgress).sum();
    }
}
