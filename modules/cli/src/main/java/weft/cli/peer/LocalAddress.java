package weft.cli.peer;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Settings;

/** Chooses the address at which two processes on this host meet. */
public final class LocalAddress {
    private static final String LOOPBACK = "127.0.0.1";

    private LocalAddress() {}

    /** Returns loopback, unless a device is named that needs an address of its own, as an RDMA adapter does. */
    public static String on(@Nullable String deviceName) throws IOException {
        for (DeviceProvider provider : DeviceProvider.installed()) {
            if (provider.name().equals(deviceName)) {
                return on(provider);
            }
        }
        return LOOPBACK;
    }

    private static String on(DeviceProvider provider) throws IOException {
        Settings settings = Settings.of(Map.of());
        try (Host host = provider.openHost(settings);
                Device device = provider.open(host, settings)) {
            if (device.reaches(InetAddress.ofLiteral(LOOPBACK))) {
                return LOOPBACK;
            }
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(device::reaches)
                    .min(Comparator.comparing(address -> address instanceof Inet6Address))
                    .map(InetAddress::getHostAddress)
                    .orElse(LOOPBACK);
        } catch (DeviceException e) {
            return LOOPBACK; // Opening the fabric will say what is wrong with the device.
        }
    }
}
