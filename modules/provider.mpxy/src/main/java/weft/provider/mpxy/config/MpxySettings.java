package weft.provider.mpxy.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import weft.device.AllowedUsers;
import weft.device.Setting;
import weft.provider.support.common.CoreSettings;

/** The settings of clients and of the daemon. What only the daemon needs is an {@link Option} in mpxyd.conf. */
public final class MpxySettings {
    public static final Setting<Path> SOCKET = Setting.of(
                    "mpxy.socket", "/run/weft/mpxyd.sock", Path::of, "The daemon's Unix socket.")
            .fabricWide();

    public static final Setting<Integer> POLLING_TIME = Setting.ofInt(
                    "mpxy.polling_time",
                    250,
                    0,
                    1_000_000,
                    "The most microseconds that a client or the daemon spins before it sleeps.")
            .orElse(CoreSettings.POLLING_TIME)
            .fabricWide();

    public static final Setting<Duration> DAEMON_TIMEOUT = Setting.ofDuration(
                    "mpxy.daemon_timeout", "10s", "How long the daemon may take to answer a client.")
            .fabricWide();

    public static final List<Setting<?>> ALL =
            CoreSettings.with(POLLING_TIME, AllowedUsers.SETTING, SOCKET, DAEMON_TIMEOUT);

    private MpxySettings() {}
}
