package weft.provider.support.common;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import weft.device.Setting;
import weft.device.Settings;
import weft.fabric.stat.Monitor;

/** The settings that every provider reads. */
public final class CoreSettings {

    public static final Setting<Integer> POLLING_TIME = Setting.ofInt(
                    "polling_time", 250, 0, 1_000_000, "The most microseconds that a wait spins before it sleeps.")
            .fabricWide();

    public static final Setting<Integer> SEND_DEPTH =
            Setting.ofInt("send_depth", 256, 1, 1 << 16, "Sends and remote operations pending on one endpoint.");

    public static final Setting<Integer> RECEIVE_DEPTH =
            Setting.ofInt("receive_depth", 256, 1, 1 << 16, "Receives pending on one endpoint.");

    public static final Setting<Integer> BACKLOG = Setting.ofInt(
                    "backlog", 16384, 1, 1 << 20, "Requests that a listener queues before it rejects more.")
            .onlyFor(Setting.Scope.LISTENER);

    public static final Setting<Duration> CLOSE_TIMEOUT =
            Setting.ofDuration("close_timeout", "30s", "How long a close may go without delivering anything.");

    private CoreSettings() {}

    /** Returns these settings, with the given one for the spin time, followed by a provider's own. */
    public static List<Setting<?>> with(Setting<Integer> pollingTime, Setting<?>... own) {
        List<Setting<?>> all = new ArrayList<>(List.of(SEND_DEPTH, RECEIVE_DEPTH, BACKLOG, CLOSE_TIMEOUT, pollingTime));
        all.addAll(Monitor.SETTINGS);
        Collections.addAll(all, own);
        return List.copyOf(all);
    }

    /** Reads each setting, so that a malformed one throws to the caller and not in the background. */
    public static Settings checked(Settings settings, List<Setting<?>> all) {
        for (Setting<?> setting : all) {
            settings.get(setting);
        }
        return settings;
    }
}
