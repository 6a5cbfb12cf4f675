package weft.provider.mpxy.daemon;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MemoryChannels;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.config.Config;
import weft.provider.mpxy.quota.Capacity;
import weft.provider.mpxy.runtime.DaemonRuntime;

/** A daemon on a simulated machine. Its host takes the place of a thread, and its clients' channels lie in memory. */
public final class SimulatedDaemon implements AutoCloseable {
    private final Host host;
    private final Device memorySource;
    private final ProtectionDomain memory;
    private final DaemonRuntime runtime;
    private final Daemon daemon;
    private int memoryUsers = 1;
    private boolean turnDue;
    private boolean stopped;

    /** Starts one on a simulator's device. */
    public SimulatedDaemon(DeviceProvider device, Settings settings, Config config, Consumer<String> log)
            throws DeviceException {
        this(device, settings, config, Capacity.USUAL, log);
    }

    SimulatedDaemon(DeviceProvider device, Settings settings, Config config, Capacity capacity, Consumer<String> log)
            throws DeviceException {
        this.host = device.openHost(settings);
        this.memorySource = device.open(host, settings);
        this.memory =
                memorySource.adapter(new InetSocketAddress(0).getAddress()).createDomain();
        this.runtime = new DaemonRuntime(host, settings, config, log, this::wakeUp);
        this.daemon = new Daemon(runtime, List.of(device), settings, capacity);
    }

    /** The daemon itself. */
    public Daemon daemon() {
        return daemon;
    }

    /** Opens a new client's channels. */
    public DaemonChannels connect() {
        return connect(0);
    }

    DaemonChannels connect(int user) {
        MemoryChannels channels = new MemoryChannels(host, this::allocate, runtime::locked);
        runtime.locked(() -> daemon.admit(channels.daemonEnd(user)));
        return channels.clientEnd();
    }

    private MixWindow allocate(long size) throws DeviceException {
        MemoryRegion region = memory.allocate(size, Set.of());
        memoryUsers++;
        return new MixWindow(region.segment(), () -> {
            region.close();
            releaseMemory();
        });
    }

    private void releaseMemory() {
        if (--memoryUsers == 0) {
            memory.close();
            memorySource.close();
        }
    }

    private void wakeUp() {
        if (!turnDue && !stopped) {
            turnDue = true;
            host.execute(this::turn);
        }
    }

    private void turn() {
        turnDue = false;
        runtime.lock.lock();
        try {
            if (!stopped && (daemon.turn() > 0 || !daemon.arm())) {
                wakeUp();
            }
        } finally {
            runtime.lock.unlock();
        }
    }

    /** Begins to stop, which takes up to half a second of the simulation's time. */
    @Override
    public void close() {
        daemon.stop(() -> {
            stopped = true;
            releaseMemory();
            host.close();
        });
    }
}
