package weft.provider.support;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import weft.device.Access;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.Setting;
import weft.device.Settings;
import weft.fabric.Capability;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionManager;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.SharedReceives;
import weft.fabric.WaitMode;
import weft.fabric.spi.FabricContext;
import weft.fabric.spi.FabricProvider;
import weft.fabric.spi.LayerCounters;
import weft.fabric.stat.CounterKey;
import weft.fabric.stat.Monitor;
import weft.fabric.stat.ProcessCounters;
import weft.provider.support.common.AddressResolver;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Counters;
import weft.provider.support.common.FabricMember;
import weft.provider.support.common.Failures;
import weft.provider.support.common.MemberRegistry;
import weft.provider.support.common.OpenDevices;
import weft.provider.support.endpoint.ConnectionEvents;
import weft.provider.support.endpoint.EndpointDeadlines;
import weft.provider.support.endpoint.EndpointFactory;
import weft.provider.support.endpoint.LostData;
import weft.provider.support.endpoint.StallDetector;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.CompletionQueues;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueObserver;
import weft.provider.support.progress.SleepCounter;

/** The fabric of any {@link Protocol}. It creates the shared parts, wires them together and closes them. Thread-safe. */
public final class FabricCore implements Fabric {
    private final FabricProvider provider;
    private final Host host;
    private final OpenDevices devices;
    private final MemberRegistry members = new MemberRegistry();
    private final LostData lostData = new LostData();
    private final ProtocolContext context;
    private final Protocol protocol;
    private final FabricConnections connections;
    private final Runnable withdrawTables;

    private FabricCore(
            FabricProvider provider,
            Settings settings,
            Host host,
            OpenDevices devices,
            long spinNanos,
            Function<ProtocolContext, Protocol> protocols) {
        this.provider = provider;
        this.host = host;
        this.devices = devices;
        Monitor monitor = new Monitor(provider.name(), settings, host::execute);
        Counters counters = new Counters(OpenDevices.names(devices.all()), monitor::onNewCounter);
        QueueObserver stalls =
                host.realTime() ? new StallDetector(host, members, counters, monitor) : QueueObserver.NONE;
        this.context = new ProtocolContext(
                provider,
                settings,
                host,
                counters,
                monitor,
                members,
                new AddressResolver(provider.name(), host, devices),
                new Regions(host, members, devices.all().getFirst()),
                new CompletionQueues(host, members, new SleepCounter(counters, stalls), spinNanos));
        counters.addGauge("registered_bytes", context.regions()::bytes);
        this.protocol = protocols.apply(context);
        this.connections = new FabricConnections(
                new EndpointFactory(context, protocol, new ConnectionEvents(host, monitor), lostData));
        this.withdrawTables = host.realTime()
                ? FabricTables.publish(this, counters, monitor, () -> host.execute(stalls::onUsed))
                : () -> {};
    }

    /**
     * Opens the context's devices, and a fabric on those that work.
     *
     * @param pollingTime the setting that limits how many microseconds a wait spins
     */
    public static Fabric open(
            FabricProvider provider,
            FabricContext context,
            Setting<Integer> pollingTime,
            Function<ProtocolContext, Protocol> protocol)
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
            return new FabricCore(
                    provider,
                    settings,
                    host,
                    OpenDevices.open(provider.name(), context, host),
                    settings.get(pollingTime) * 1000L,
                    protocol);
        } catch (FabricException | RuntimeException e) {
            host.close();
            throw e;
        }
    }

    /** The parts that the protocol was built from. */
    public ProtocolContext context() {
        return context;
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
        return provider.limits();
    }

    @Override
    public ConnectionManager connections() {
        return connections;
    }

    @Override
    public CompletionQueue createQueue(int capacity) throws FabricException {
        return createQueue(capacity, WaitMode.ADAPTIVE);
    }

    @Override
    public CompletionQueue createQueue(int capacity, WaitMode mode) throws FabricException {
        return context.queues().create(capacity, mode);
    }

    @Override
    public Region allocate(long size, Access... remote) throws FabricException {
        Regions regions = context.regions();
        return regions.withRoom(() -> regions.allocate(size, Set.copyOf(Arrays.asList(remote))));
    }

    @Override
    public Region register(MemorySegment memory, Access... remote) throws FabricException {
        Regions regions = context.regions();
        return regions.withRoom(() -> regions.register(memory, Set.copyOf(Arrays.asList(remote))));
    }

    @Override
    public Region share(Path file) throws FabricException {
        Regions regions = context.regions();
        return regions.withRoom(() -> regions.share(file));
    }

    @Override
    public SharedReceives createSharedReceives(CompletionQueue queue, int depth) throws FabricException {
        try {
            return protocol.createSharedReceives(context.queues().own(queue), depth);
        } catch (IOException e) {
            throw Failures.cannot("create shared receives", e);
        }
    }

    @Override
    public Map<String, Long> counters() {
        Map<CounterKey, Long> values = context.counters().read();
        if (host.realTime()) {
            values.putAll(ProcessCounters.memory());
        }
        return CounterKey.flatten(values);
    }

    @Override
    public <T> Optional<T> extension(Class<T> type) {
        return type == LayerCounters.class ? Optional.of(type.cast(context.counters())) : protocol.extension(type);
    }

    @Override
    public void close() {
        if (!members.close()) {
            return;
        }
        List<ProgressQueue> queues = context.queues().all();
        boolean interrupted = Thread.interrupted(); // An old interrupt is no reason to drop accepted data.
        members.all().forEach(FabricMember::close);
        queues.forEach(ProgressQueue::close);
        linger(queues);

        interrupted |= Thread.interrupted();
        withdrawTables.run();
        protocol.close();
        context.regions().close();
        devices.all().forEach(Device::close);
        host.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        lostData.throwIfAny();
    }

    /**
     * Waits for the members to leave. Endpoints keep their own deadlines, but those need the host's thread, which may be
     * the caller; so progress is also watched from here.
     */
    private void linger(List<ProgressQueue> closing) {
        long patience = context.settings().get(CoreSettings.CLOSE_TIMEOUT).toNanos();
        for (FabricMember member : members.all()) {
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
            } while (!members.all().isEmpty() && closingProgress() != before);
            String why = EndpointDeadlines.closeStalled(patience);
            members.all().forEach(member -> member.giveUp(Reason.TIMED_OUT, why));
        } catch (FabricException _) {
            members.all()
                    .forEach(member ->
                            member.giveUp(Reason.INTERRUPTED, "the thread that closed the fabric was interrupted"));
        }
    }

    private long closingProgress() {
        return members.all().stream().mapToLong(FabricMember::closingProgress).sum();
    }
}
