package weft.provider.mpxy;

import java.nio.file.Path;
import java.util.List;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Host;
import weft.device.Setting;
import weft.device.Settings;
import weft.fabric.Capability;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.FabricLimits;
import weft.fabric.spi.FabricContext;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.UnixDaemonChannels;
import weft.provider.mpxy.config.MpxySettings;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.support.BuiltInProvider;
import weft.provider.support.FabricCore;
import weft.provider.support.common.Failures;

/** RDMA for a process that has no device: a daemon does the work, as DAPL's {@code mpxyd} did for Xeon Phi cards. */
public final class MpxyProvider extends BuiltInProvider {
    private static final FabricLimits LIMITS = new FabricLimits(Mcm.MOST_DATA, 16 << 20);

    public MpxyProvider() {
        super("mpxy", 30, LIMITS, Capability.REMOTE_WRITE, Capability.REMOTE_READ);
    }

    @Override
    public List<Setting<?>> settings() {
        return MpxySettings.ALL;
    }

    /** Uses the daemon's devices of these names, and opens none. Simulated devices are refused. */
    @Override
    public Fabric open(FabricContext context) throws FabricException {
        Settings settings = context.settings();
        try {
            if (!context.devices().isEmpty() && !isReal(context.devices().getFirst(), settings)) {
                throw new DeviceException(
                        Fault.UNAVAILABLE,
                        "a simulation has no daemon; simulate with another provider, or use mpxy on shm or tcp");
            }
            return open(context, dial(settings), () -> {});
        } catch (DeviceException e) {
            throw Failures.cannot("open mpxy", e);
        }
    }

    /** Opens a fabric on channels that the caller has connected. {@code onClosed} runs after they have been closed. */
    public Fabric open(FabricContext context, DaemonChannels channels, Runnable onClosed) throws FabricException {
        Proxy proxy = new Proxy(channels, onClosed);
        try {
            proxy.open(context.settings().get(AllowedUsers.SETTING));
            List<DeviceProvider> proxied = context.devices().stream()
                    .<DeviceProvider>map(device -> new ProxyDevice.Provider(proxy, device))
                    .toList();
            FabricContext own = new FabricContext(proxied, context.named(), context.settings());
            return FabricCore.open(this, own, MpxyProtocol.NO_SPINNING, parts -> new MpxyProtocol(parts, proxy));
        } catch (DeviceException e) {
            throw Failures.cannot("open mpxy", e);
        } finally {
            proxy.release(); // Each open device now holds a reference.
        }
    }

    private static boolean isReal(DeviceProvider device, Settings settings) throws DeviceException {
        try (Host host = device.openHost(settings)) {
            return host.realTime();
        }
    }

    private static DaemonChannels dial(Settings settings) throws DeviceException {
        if (!Linux.isSupported()) {
            throw new DeviceException(Fault.UNAVAILABLE, "it needs Linux on x86-64 or AArch64");
        }
        Path socket = settings.get(MpxySettings.SOCKET);
        try {
            return UnixDaemonChannels.connect(
                    socket, settings.get(MpxySettings.DAEMON_TIMEOUT), settings.get(AllowedUsers.SETTING));
        } catch (SystemCallException e) {
            boolean denied = e.errno() == Errno.EACCES || e.errno() == Errno.EPERM;
            String remedy = denied
                    ? "ask for write permission on that socket"
                    : "start one with 'weft mpxyd --socket " + socket + "', or set mpxy.socket";
            throw new DeviceException(
                    denied ? Fault.DENIED : Fault.UNAVAILABLE,
                    "no daemon answers at " + socket + " (" + Errno.describe(e.errno()) + "); " + remedy,
                    e);
        }
    }
}
