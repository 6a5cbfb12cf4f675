package weft.device.verbs.adapter;

import java.time.Duration;
import java.util.List;
import weft.device.Setting;
import weft.device.Settings;

/**
 * The device's settings.
 *
 * @param ackExponent the acknowledgement time-out as verbs takes it: 4.096 µs times two to this power
 */
public record VerbsSettings(int trafficClass, int serviceLevel, int roceVersion, int ackExponent) {
    private static final Setting<Integer> TRAFFIC_CLASS = Setting.ofInt(
            "verbs.traffic_class",
            0,
            0,
            255,
            "The traffic class byte (4 x DSCP + ECN), by which RoCE networks pick a lossless queue.");
    private static final Setting<Integer> SERVICE_LEVEL = Setting.ofInt(
            "verbs.service_level",
            0,
            0,
            15,
            "The service level for exchanged addresses; on RoCE, 0 is the traffic class / 32.");
    private static final Setting<Integer> ROCE_VERSION = Setting.ofInt(
            "verbs.roce_version",
            2,
            1,
            2,
            "The RoCE version preferred for queue pairs that connect from exchanged addresses.");
    private static final Setting<Duration> ACK_TIMEOUT = Setting.ofDuration(
            "verbs.ack_timeout", "500ms", "How long the adapter waits for an acknowledgement before it sends again.");

    public static final List<Setting<?>> SETTINGS = List.of(TRAFFIC_CLASS, SERVICE_LEVEL, ROCE_VERSION, ACK_TIMEOUT);

    private static final long ACK_UNIT_NANOS = 4096;
    private static final int LARGEST_EXPONENT = 31;
    private static final int MOST_TRIES = 8;

    public static VerbsSettings from(Settings settings) {
        Duration timeout = settings.get(ACK_TIMEOUT);
        int exponent = 1; // 0 would mean for ever.
        while (exponent < LARGEST_EXPONENT
                && Duration.ofNanos(ACK_UNIT_NANOS << exponent).compareTo(timeout) < 0) {
            exponent++;
        }
        return new VerbsSettings(
                settings.get(TRAFFIC_CLASS), settings.get(SERVICE_LEVEL), settings.get(ROCE_VERSION), exponent);
    }

    /** On RoCE the service level is the VLAN priority, which networks by default take from the DSCP's top three bits. */
    int serviceLevel(boolean ethernet) {
        return serviceLevel == 0 && ethernet ? trafficClass >> 5 : serviceLevel;
    }

    /** Returns how long the adapter retransmits before it gives up. */
    long retryLimitNanos() {
        return MOST_TRIES * (ACK_UNIT_NANOS << ackExponent);
    }
}
