package weft.device.tcp;

import java.time.Duration;
import java.util.List;
import weft.device.AllowedUsers;
import weft.device.Device;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.Setting;
import weft.device.Settings;

/** The {@code tcp} device, which works between any two hosts. */
public final class TcpProvider implements DeviceProvider {
    static final String NAME = "tcp";

    static final Setting<Duration> TIMEOUT = Setting.ofDuration(
            "tcp.timeout", "20s", "How soon a cut link or a peer that has stopped answering ends a connection.");
    static final Setting<Boolean> CRC = Setting.ofBoolean(
            "tcp.crc", false, "Whether to ask for a CRC-32C on every frame, on top of TCP's checksum.");

    private static final Duration SHORTEST_TIMEOUT = Duration.ofMillis(100);
    private static final Duration LONGEST_TIMEOUT = Duration.ofHours(12);

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int rank() {
        return 30;
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(TIMEOUT, CRC, AllowedUsers.SETTING, AllowedUsers.SHM_SETTING);
    }

    @Override
    public Device open(Host host, Settings settings) {
        Settings.Value<Duration> timeout = settings.describe(TIMEOUT);
        if (timeout.value().compareTo(SHORTEST_TIMEOUT) < 0 || timeout.value().compareTo(LONGEST_TIMEOUT) > 0) {
            throw new IllegalArgumentException("bad setting " + TIMEOUT.name() + "=" + timeout.text() + " (from "
                    + timeout.origin() + "): expected a time from 100ms to 12h");
        }
        return new TcpDevice(host, timeout.value(), settings.get(CRC), settings.get(AllowedUsers.SETTING));
    }
}
