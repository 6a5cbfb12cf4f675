package weft.provider.mpxy.port;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Settings;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;

/** The daemon's devices, and a {@link DaemonPort} for each adapter that a client has asked for. */
public final class DaemonPorts {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private final DaemonRuntime runtime;
    private final McmExchange.Unmatched unmatched;
    private final Map<String, Device> devices = new LinkedHashMap<>();
    private final Map<String, String> unusable = new LinkedHashMap<>();
    private final List<DaemonPort> all = new ArrayList<>();

    public DaemonPorts(
            DaemonRuntime runtime, McmExchange.Unmatched unmatched, List<DeviceProvider> candidates, Settings settings)
            throws DeviceException {
        this.runtime = runtime;
        this.unmatched = unmatched;
        for (DeviceProvider candidate : candidates) {
            try {
                devices.put(candidate.name(), candidate.open(runtime.host, settings));
            } catch (DeviceException e) {
                unusable.put(candidate.name(), String.valueOf(e.getMessage()));
                runtime.log.debug(DaemonLog.INFO, () -> "cannot use " + candidate.name() + ": " + e.getMessage());
            }
        }
        if (devices.isEmpty()) {
            throw new DeviceException(Fault.UNAVAILABLE, "the daemon has no usable device: " + unusable);
        }
    }

    public Device device(String name) throws DeviceException {
        Device device = devices.get(name);
        if (device == null) {
            throw new DeviceException(
                    Fault.UNAVAILABLE,
                    "the daemon cannot use it: " + unusable.getOrDefault(name, "it has only " + devices.keySet()));
        }
        return device;
    }

    public DaemonPort at(String deviceName, InetAddress local) throws DeviceException {
        Adapter adapter = device(deviceName).adapter(isLoopbackAlias(local) ? LOOPBACK : local);
        for (DaemonPort port : all) {
            if (port.adapter.equals(adapter)) {
                return port;
            }
        }
        DaemonPort port = new DaemonPort(runtime, unmatched, all.size() + 1, deviceName, adapter);
        all.add(port);
        return port;
    }

    /** A device may keep an adapter for each of the 16 million loopback addresses, so all map to 127.0.0.1. */
    private static boolean isLoopbackAlias(InetAddress address) {
        return address instanceof Inet4Address && address.isLoopbackAddress();
    }

    public DaemonPort byId(int id) throws DeviceException {
        if (id < 1 || id > all.size()) {
            throw new DeviceException(Fault.PROTOCOL, "there is no port " + id);
        }
        return all.get(id - 1);
    }

    public int poll() {
        int work = 0;
        for (int i = 0; i < all.size(); i++) {
            work += all.get(i).poll();
        }
        return work;
    }

    public boolean arm() {
        boolean quiet = true;
        for (int i = 0; i < all.size(); i++) {
            quiet &= all.get(i).arm();
        }
        return quiet;
    }

    public boolean areQuiet() {
        return all.stream().allMatch(DaemonPort::isQuiet);
    }

    public void close() {
        all.forEach(DaemonPort::close);
        all.clear();
        devices.values().forEach(Device::close);
    }
}
