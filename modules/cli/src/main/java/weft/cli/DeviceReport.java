package weft.cli;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Limits;
import weft.device.Settings;
import weft.tool.text.Text;

/** What came of opening a device: the limits of its default adapter, or the reason why there is none. */
record DeviceReport(
        String name,
        boolean automatic,
        @Nullable Limits limits,
        @Nullable String reason) {
    static DeviceReport of(DeviceProvider provider, Settings settings) {
        boolean automatic = provider.rank() >= 0;
        try (Host host = provider.openHost(settings);
                Device device = provider.open(host, settings)) {
            Limits limits =
                    device.adapter(new InetSocketAddress(0).getAddress()).limits();
            return new DeviceReport(provider.name(), automatic, limits, null);
        } catch (DeviceException e) {
            return new DeviceReport(provider.name(), automatic, null, Text.reason(e));
        }
    }
}
